#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include <nanobind/nanobind.h>

namespace reprocs::python {

namespace nb = nanobind;

/// Lets one thread at a time into an object. Lock it while holding the GIL.
class ObjectLock {
 public:
  void lock() {
    if (owner_ == std::this_thread::get_id()) throw std::runtime_error("a signal handler used an object that is busy");
    if (!mutex_.try_lock()) {
      const nb::gil_scoped_release release;  // The owner needs the GIL to finish.
      mutex_.lock();
    }
    owner_ = std::this_thread::get_id();
  }

  void unlock() {
    owner_ = std::thread::id();
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> owner_;
};

/// An object that Python's threads may share.
template <class Object>
class Shared {
 public:
  explicit Shared(std::unique_ptr<Object> object) : object_(std::move(object)) {}

  /// Returns use(object), called with the object to this thread alone, and without the GIL if it is `slow`.
  template <class Use>
  auto with(const Use& use, bool slow = true) {
    const std::lock_guard guard(lock_);
    std::optional<nb::gil_scoped_release> release;
    if (slow) release.emplace();
    return use(*object_);
  }

 private:
  ObjectLock lock_;
  std::unique_ptr<Object> object_;
};

/// Lets Ctrl-C stop a computation that has released the GIL.
class SignalCheck {
 public:
  void operator()() {
    if (Clock::now() < next_) return;
    const nb::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next_ = Clock::now() + interval;
  }

 private:
  using Clock = std::chrono::steady_clock;
  /// Taking the GIL from a busy thread costs 5 ms, which must stay a small share of the time.
  static constexpr std::chrono::milliseconds interval{100};

  Clock::time_point next_ = Clock::now() + interval;
};

}  // namespace reprocs::python
