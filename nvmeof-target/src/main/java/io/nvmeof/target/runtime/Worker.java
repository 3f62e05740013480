package io.nvmeof.target.runtime;

import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.core.CapsuleProcessor;

/** A reactor with its capsule processor. */
record Worker(Reactor reactor, CapsuleProcessor processor) {}
