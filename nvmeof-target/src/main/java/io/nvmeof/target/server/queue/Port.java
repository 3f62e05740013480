package io.nvmeof.target.server.queue;

import io.nvmeof.target.spec.Endpoint;

/**
 * A place where the target listens.
 *
 * @param discoveryOnly whether it offers nothing but the discovery controller
 */
public record Port(int id, Endpoint endpoint, boolean discoveryOnly) {}
