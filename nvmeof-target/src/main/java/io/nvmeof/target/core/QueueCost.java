package io.nvmeof.target.core;

/** What one queue counts against the {@link QueueQuota}. */
public record QueueCost(int entries, long capsuleBytes, int descriptors) {}
