# Three ways to ask for accelerators: IMAGE=NAME docker compose run by-runtime CMD
services:
  by-runtime:
    image: ${IMAGE}
    runtime: accel
    environment:
      HABANA_VISIBLE_DEVICES: all

  # Reservations are `docker run --gpus`. Docker calls the driver nvidia whatever the host has.
  by-count:
    image: ${IMAGE}
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 2
              capabilities: [gpu]

  # With the runtime as well, the container gets what a hook cannot give.
  by-id:
    image: ${IMAGE}
    runtime: accel
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["1"]
              capabilities: [gpu]
