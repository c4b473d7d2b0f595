#pragma once

#include "model/facts.hpp"
#include "model/route.hpp"
#include "oci/spec.hpp"
#include "records/container_record.hpp"
#include "sys/fd.hpp"

namespace accel {

// Keeps one container's record, and tells the system log what it got.
class Bookkeeper {
 public:
  // For a route that only looks at other containers' records.
  Bookkeeper() = default;
  // `spec` tells the container's name.
  explicit Bookkeeper(ContainerRecord record, const Spec* spec = nullptr);

  // Chooses the devices. Where that depends on who holds what, one lock is held from reading the others'
  // records to writing this one, so no two containers take the same device.
  std::vector<Grant> choose_and_reserve(Facts& facts, const Route& route);

  void note_plan(const Facts& facts, const std::vector<Grant>& grants, const Plan& plan);
  void note_warnings(const Problems& warnings) const;
  void log_refusal(const Error& refusal) const;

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
  void read_holders(VendorFacts& vendor, const Grant* granted) const;
  void note_devices(const Facts& facts, const std::vector<Grant>& grants);
  void log_grant() const;

  ContainerRecord record_;
  bool is_saved_ = false;
  bool is_repeat_ = false;  // An earlier run of the hook has served this container.
};

}  // namespace accel
