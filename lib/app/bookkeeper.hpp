#pragma once

#include "model/facts.hpp"
#include "oci/spec.hpp"
#include "records/container_record.hpp"
#include "records/store.hpp"
#include "sys/fd.hpp"

namespace accel {

// Keeps one container's record, and tells the system log what it got.
class Bookkeeper {
 public:
  // For a route that only looks at other containers' records.
  Bookkeeper() = default;
  // `spec` tells the container's name.
  explicit Bookkeeper(ContainerRecord record, const Spec* spec = nullptr);

  // Fills in who holds each device, where the choice depends on that. The lock is then held until `reserve`,
  // so that no two containers take the same device.
  void read_holders(Facts& facts);
  void reserve(const Facts& facts, const Decision& decision);

  void note_plan(const Facts& facts, const Decision& decision, const Plan& plan);
  void note_warnings(const Problems& warnings) const;
  void note_refusal(const Error& refusal);

  // The container must get what it had at its checkpoint.
  void restore(const ContainerRecord& checkpointed) { checkpointed_ = checkpointed; }
  [[nodiscard]] bool is_restore() const { return checkpointed_.has_value(); }
  // Takes over what `precreate` granted, now that the container exists.
  void adopt(const ContainerRecord& granted);

  // A failure is ignored: the container must start even with a full /run.
  void save();
  // For a container that gets no record, so that an older one with its id does not stand for it.
  void forget() const;

  [[nodiscard]] const ContainerRecord& record() const { return record_; }
  [[nodiscard]] bool is_saved() const { return is_saved_; }
  [[nodiscard]] Fd open_for_warnings() const;

 private:
  void read_holders(VendorFacts& vendor) const;
  void note_devices(const Facts& facts, const Decision& decision);
  void log_grant() const;

  ContainerRecord record_;
  std::optional<ContainerRecord> checkpointed_;
  std::optional<RecordStore::Lock> lock_;
  bool is_saved_ = false;
  bool is_repeat_ = false;  // An earlier run of the hook has served this container.
};

}  // namespace accel
