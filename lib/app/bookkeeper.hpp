#pragma once

#include <optional>

#include "model/facts.hpp"
#include "model/plan.hpp"
#include "oci/spec.hpp"
#include "records/store.hpp"

namespace accel {

// Keeps one container's record, and tells the system log what it got.
class Bookkeeper {
 public:
  // For a route that only looks at other containers' records.
  Bookkeeper() = default;
  // `spec` tells the container's name.
  explicit Bookkeeper(ContainerRecord record, const Spec* spec = nullptr);

  // The container must get what it had at its checkpoint.
  void restore(const ContainerRecord& checkpointed) { checkpointed_ = checkpointed; }
  [[nodiscard]] bool is_restore() const { return checkpointed_.has_value(); }

  // Reads who holds each device, chooses, and notes the choice, so that no two containers take the same
  // device.
  Decision choose_and_hold(Facts& facts);

  // Returns a warning if the container's devices could not be noted.
  Problems note_plan(const Facts& facts, const Decision& decision, const Plan& plan);
  void note_warnings(const Problems& warnings) const;
  void note_refusal(const Error& refusal) const;
  // Takes over what `precreate` granted, now that the container exists.
  void adopt(const ContainerRecord& granted, bool is_exclusive);

  // Returns why it failed. The container must start even with a full /run.
  std::optional<Problem> save();
  // For a container that gets no record, so that an older one with its id does not stand for it.
  void forget() const;

  [[nodiscard]] const ContainerRecord& record() const { return record_; }
  [[nodiscard]] bool is_saved() const { return is_saved_; }
  [[nodiscard]] Fd open_for_warnings() const;

 private:
  void read_earlier(Facts& facts);
  [[nodiscard]] Strings own_files() const;
  [[nodiscard]] bool was_overtaken(Facts facts, const Decision& decision) const;
  void write(const std::optional<RecordStore::Lock>& lock);
  void note_devices(const Facts& facts, const Decision& decision);
  void log_grant() const;

  ContainerRecord record_;
  std::optional<ContainerRecord> earlier_;  // Of its last start, or of an earlier run of the hook.
  std::optional<ContainerRecord> checkpointed_;
  bool is_saved_ = false;
  bool has_cleared_ = false;
  bool is_repeat_ = false;  // An earlier run of the hook has served this container.
};

// For Apptainer or enroot, whose container lasts as long as `process`.
Bookkeeper books_of_caller(pid_t process, const std::string& engine, const std::string& image);

// For a hook of theirs: the process that will become the container, or wait for it.
pid_t engines_process();

}  // namespace accel
