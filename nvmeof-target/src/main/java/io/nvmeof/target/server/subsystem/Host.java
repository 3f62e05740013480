package io.nvmeof.target.server.subsystem;

import java.util.UUID;

/** Who a host says it is. */
public record Host(String nqn, UUID id) {}
