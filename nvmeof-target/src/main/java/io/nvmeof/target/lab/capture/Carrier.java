package io.nvmeof.target.lab.capture;

/**
 * What lies between Ethernet and a packet's transport header.
 *
 * @param vlan the ID in the Ethernet tag, or {@link #UNTAGGED}
 */
public record Carrier(Protocol protocol, int vlan) {
    public static final int UNTAGGED = -1;
    public static final Carrier ROCE_V2 = new Carrier(Protocol.ROCE_V2, UNTAGGED);

    static final Carrier TCP = new Carrier(Protocol.TCP, UNTAGGED);
    static final Carrier MAC_CONTROL = new Carrier(Protocol.MAC_CONTROL, UNTAGGED);
    static final Carrier NOTE = new Carrier(Protocol.NOTE, UNTAGGED);

    public enum Protocol {
        ROCE_V1,
        ROCE_V2,
        TCP,
        /** The header is all that follows the Ethernet type. */
        MAC_CONTROL,
        /** No packet, but a comment for the next one of its flow. */
        NOTE
    }
}
