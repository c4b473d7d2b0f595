"""Runs a PyTorch DataLoader inside a container, and prints the batches that it gave in a second."""

import io
import sys
import time

import numpy
import torch
from PIL import Image

WORKERS, WARM_UP = 2, 4


def ready_tensors(shape):
    pool = [torch.rand(shape) for _ in range(8)]
    return lambda index: pool[index % len(pool)]


def decoded_jpegs(shape):
    """A picture of ImageNet's usual size is decoded, cropped, resized and normalised."""
    noise = numpy.random.default_rng(0).integers(0, 256, (94, 125, 3), dtype=numpy.uint8)
    jpeg = io.BytesIO()
    Image.fromarray(noise).resize((500, 375), Image.BICUBIC).save(jpeg, "JPEG", quality=90)

    def decode(_):
        picture = Image.open(io.BytesIO(jpeg.getvalue())).resize(shape[1:], Image.BILINEAR, (60, 20, 400, 360))
        pixels = torch.from_numpy(numpy.array(picture)).permute(2, 0, 1).contiguous()
        return pixels.float().div_(255).sub_(0.45).div_(0.225)

    return decode


def main(work, size, batches, *shape):
    torch.set_num_threads(1)
    sample = {"ready": ready_tensors, "jpeg": decoded_jpegs}[work](shape)

    class Samples(torch.utils.data.Dataset):
        def __len__(self):
            return size * (WARM_UP + batches + 4 * WORKERS)  # The workers stay busy until the clock stops.

        def __getitem__(self, index):
            return sample(index)

    pinned = torch.zeros(size, *shape)  # Copying to it stands for the copy to pinned memory.
    stream = iter(torch.utils.data.DataLoader(Samples(), batch_size=size, num_workers=WORKERS, timeout=60))
    for _ in range(WARM_UP):
        pinned.copy_(next(stream))
    start = time.monotonic()
    for _ in range(batches):
        pinned.copy_(next(stream))
    print(batches / (time.monotonic() - start))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
