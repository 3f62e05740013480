package io.nvmeof.target.control;

import java.util.UUID;

/** Who a host says it is. */
public record Host(String nqn, UUID id) {}
