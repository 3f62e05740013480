package io.nvmeof.target.server.queue;

/** What one queue counts against the {@link QueueQuota}. */
public record QueueCost(int entries, long capsuleBytes, int descriptors) {}
