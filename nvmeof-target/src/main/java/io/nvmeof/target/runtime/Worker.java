package io.nvmeof.target.runtime;

import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.core.CapsuleProcessor;
import io.nvmeof.target.fault.inject.FaultPlan;

/** A reactor with its capsule processor, and the rules that its packets meet. */
record Worker(Reactor reactor, CapsuleProcessor processor, FaultPlan faults) {}
