package io.nvmeof.rdma.link.tap;

/**
 * What happens to one packet.
 *
 * @param delayNs how long it is delayed, or at most waits to be overtaken
 * @param comment says so to a tap
 */
public record Verdict(Effect effect, long delayNs, String comment) {
    public enum Effect {
        DROP,
        DELAY,
        DUPLICATE,
        /** The next packet in its direction overtakes it. */
        REORDER,
        /** It fails its ICRC. */
        CORRUPT,
        /** It carries "congestion experienced". */
        MARK,
        /** An incoming SEND finds no receive. */
        REFUSE
    }
}
