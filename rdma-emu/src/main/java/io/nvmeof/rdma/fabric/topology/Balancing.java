package io.nvmeof.rdma.fabric.topology;

/**
 * How a switch chooses among ports that are equally near to a frame's destination.
 *
 * @param flowletGapNs the silence that ends a flowlet
 */
public record Balancing(Mode mode, long flowletGapNs) {
    public static final Balancing BY_HASH = new Balancing(Mode.HASH, 0);

    /** What keeps to one port. */
    public enum Mode {
        /** A whole flow. */
        HASH,
        /** Nothing: each packet takes a port at random. */
        SPRAY,
        /** A burst of a flow. The next one takes a port at random, as in LetFlow. */
        FLOWLET
    }
}
