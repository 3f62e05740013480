package io.nvmeof.rdma.fabric.topology;

import java.util.random.RandomGenerator;

/** Marks a leaving packet by the queue behind it: never up to Kmin, rising to Pmax at Kmax, and always beyond. */
public record Ecn(long kminBytes, long kmaxBytes, double pmax) {
    public static final Ecn OFF = new Ecn(Long.MAX_VALUE, Long.MAX_VALUE, 0);

    public boolean marks(long queueBytes, RandomGenerator random) {
        if (queueBytes <= kminBytes) {
            return false;
        }
        return queueBytes > kmaxBytes
                || random.nextDouble() * (kmaxBytes - kminBytes) < pmax * (queueBytes - kminBytes);
    }
}
