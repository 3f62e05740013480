package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Balancing;
import java.util.SplittableRandom;
import org.agrona.collections.Hashing;

/** Gives each packet a number, by which a switch picks one of several ports. */
final class Balancer {
    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    /** As in a real switch, flows that share a slot count as one. */
    private static final int FLOWLET_SLOTS = 4096;

    private final Balancing balancing;
    private final SplittableRandom random;

    /** Without it, every tier of switches would make the same choice. */
    private final long hashSalt;

    private final long[] flowletEndsNs;
    private final int[] flowletNumbers;

    Balancer(Balancing balancing, long seed) {
        this.balancing = balancing;
        hashSalt = seed;
        random = new SplittableRandom(seed);
        int slots = balancing.mode() == Balancing.Mode.FLOWLET ? FLOWLET_SLOTS : 0;
        flowletEndsNs = new long[slots];
        flowletNumbers = new int[slots];
    }

    int numberFor(long routeHash, long nowNs) {
        int hash = Hashing.hash(routeHash * GOLDEN_RATIO + hashSalt);
        return switch (balancing.mode()) {
            case HASH -> hash;
            case SPRAY -> random.nextInt();
            case FLOWLET -> ofFlowlet(Math.floorMod(hash, FLOWLET_SLOTS), nowNs);
        };
    }

    private int ofFlowlet(int slot, long nowNs) {
        if (nowNs >= flowletEndsNs[slot]) {
            flowletNumbers[slot] = random.nextInt();
        }
        flowletEndsNs[slot] = nowNs + balancing.flowletGapNs();
        return flowletNumbers[slot];
    }
}
