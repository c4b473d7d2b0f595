#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdio>
#include <cstring>

#include "inject/device_cgroup.hpp"
#include "sys/error.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

using Program = std::vector<bpf_insn>;

// The kernel rejects stray bytes anywhere in the union.
bpf_attr blank_request() {
  bpf_attr request{};
  std::memset(&request, 0, sizeof request);
  return request;
}

long bpf(int command, bpf_attr& request, std::string_view verb) {
  return check(::syscall(SYS_bpf, command, &request, sizeof request), verb, "the container's device filter");
}

std::uint64_t address_of(const void* data) { return reinterpret_cast<std::uintptr_t>(data); }

// Uses only scratch registers, and leaves the context in r1 for the instructions that follow.
Program allow_first(const std::vector<DeviceNumber>& devices) {
  const auto load = [](std::uint8_t target, std::size_t offset) {
    return bpf_insn{BPF_LDX | BPF_MEM | BPF_W, static_cast<std::uint8_t>(target & 0xfU), BPF_REG_1,
                    static_cast<std::int16_t>(offset), 0};
  };
  const auto skip_unless_r2_is = [](std::uint32_t value, std::int16_t instructions) {
    return bpf_insn{BPF_JMP | BPF_JNE | BPF_K, BPF_REG_2, 0, instructions, static_cast<std::int32_t>(value)};
  };
  Program program;
  for (const DeviceNumber& device : devices) {
    append(program,
           {load(BPF_REG_2, offsetof(bpf_cgroup_dev_ctx, access_type)),
            {BPF_ALU | BPF_AND | BPF_K, BPF_REG_2, 0, 0, 0xffff},  // The low half is the device's type.
            skip_unless_r2_is(BPF_DEVCG_DEV_CHAR, 6),
            load(BPF_REG_2, offsetof(bpf_cgroup_dev_ctx, major)),
            skip_unless_r2_is(device.major, 4),
            load(BPF_REG_2, offsetof(bpf_cgroup_dev_ctx, minor)),
            skip_unless_r2_is(device.minor, 2),
            {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 1},
            {BPF_JMP | BPF_EXIT, 0, 0, 0, 0}});
  }
  return program;
}

Program instructions_of(const Fd& filter) {
  const auto read_into = [&](Program& program) {
    bpf_prog_info info{};
    info.xlated_prog_len = static_cast<std::uint32_t>(program.size() * sizeof(bpf_insn));
    info.xlated_prog_insns = address_of(program.data());
    bpf_attr request = blank_request();
    request.info = {static_cast<std::uint32_t>(filter.get()), sizeof info, address_of(&info)};
    bpf(BPF_OBJ_GET_INFO_BY_FD, request, "read");
    return info;
  };
  Program program;
  program.resize(read_into(program).xlated_prog_len / sizeof(bpf_insn));
  if (program.empty() || read_into(program).xlated_prog_insns == 0) {
    throw SystemError("read the container's device filter", EPERM,
                      "net.core.bpf_jit_harden hides it; use accel-container-runtime as the runtime, or CDI");
  }
  return program;
}

Fd load_filter(const Program& program) {
  bpf_attr request = blank_request();
  request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  request.insns = address_of(program.data());
  request.insn_cnt = static_cast<std::uint32_t>(program.size());
  request.license = address_of("Apache");
  return Fd(bpf(BPF_PROG_LOAD, request, "rebuild"));
}

std::uint32_t id_of_pinned(const std::string& path) {
  bpf_attr request = blank_request();
  request.pathname = address_of(path.c_str());
  const Fd filter(bpf(BPF_OBJ_GET, request, "open"));
  bpf_prog_info info{};
  request = blank_request();
  request.info = {static_cast<std::uint32_t>(filter.get()), sizeof info, address_of(&info)};
  bpf(BPF_OBJ_GET_INFO_BY_FD, request, "read");
  return info.id;
}

void replace_pinned(const std::string& path, const Fd& filter) {
  const std::string temporary = path + "-accel";  // The BPF filesystem allows no dot in a name.
  ::unlink(temporary.c_str());
  bpf_attr request = blank_request();
  request.pathname = address_of(temporary.c_str());
  request.bpf_fd = static_cast<std::uint32_t>(filter.get());
  bpf(BPF_OBJ_PIN, request, "pin");
  check(::rename(temporary.c_str(), path.c_str()), "replace", path);
}

}  // namespace

void widen_device_filters(const std::string& cgroup, const std::vector<DeviceNumber>& devices,
                          const std::string& pinned_path) {
  const Fd directory = open_file(cgroup, O_RDONLY | O_DIRECTORY);
  std::vector<std::uint32_t> ids(64);  // The most that the kernel attaches.
  bpf_attr query = blank_request();
  query.query.target_fd = static_cast<std::uint32_t>(directory.get());
  query.query.attach_type = BPF_CGROUP_DEVICE;
  query.query.prog_ids = address_of(ids.data());
  query.query.prog_cnt = static_cast<std::uint32_t>(ids.size());
  bpf(BPF_PROG_QUERY, query, "find");
  ids.resize(query.query.prog_cnt);

  for (const std::uint32_t id : ids) {
    bpf_attr lookup = blank_request();
    lookup.prog_id = id;
    const Fd old_filter(bpf(BPF_PROG_GET_FD_BY_ID, lookup, "open"));
    Program program = allow_first(devices);
    append(program, instructions_of(old_filter));
    const Fd new_filter = load_filter(program);

    bpf_attr attach = blank_request();
    attach.target_fd = query.query.target_fd;
    attach.attach_bpf_fd = static_cast<std::uint32_t>(new_filter.get());
    attach.attach_type = BPF_CGROUP_DEVICE;
    attach.attach_flags = query.query.attach_flags;
    if ((attach.attach_flags & BPF_F_ALLOW_MULTI) != 0) {  // Otherwise attaching replaces by itself.
      attach.attach_flags |= BPF_F_REPLACE;
      attach.replace_bpf_fd = static_cast<std::uint32_t>(old_filter.get());
    }
    bpf(BPF_PROG_ATTACH, attach, "replace");
    if (!pinned_path.empty() && id_of_pinned(pinned_path) == id) replace_pinned(pinned_path, new_filter);
  }
}

}  // namespace accel
