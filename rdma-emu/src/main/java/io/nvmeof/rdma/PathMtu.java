package io.nvmeof.rdma;

import java.util.Arrays;
import java.util.Optional;

/** The most payload that one packet of a connection carries. */
public enum PathMtu {
    MTU_256(1),
    MTU_512(2),
    MTU_1024(3),
    MTU_2048(4),
    MTU_4096(5);

    /** What Linux sets aside in an Ethernet MTU for the IP, UDP and RoCE headers and the ICRC. */
    public static final int HEADROOM_BYTES = 96;

    private static final int CODE_ZERO_BYTES = 128;

    private final int code;

    PathMtu(int code) {
        this.code = code;
    }

    /** The path MTU with this code in connection management, if there is one. */
    public static Optional<PathMtu> ofCode(int code) {
        return Arrays.stream(values()).filter(mtu -> mtu.code == code).findFirst();
    }

    /** The largest path MTU that fits an Ethernet MTU, or the smallest one if none does. */
    public static PathMtu fitting(int ethernetMtuBytes) {
        PathMtu largest = MTU_256;
        for (PathMtu mtu : values()) {
            if (mtu.bytes() + HEADROOM_BYTES <= ethernetMtuBytes) {
                largest = mtu;
            }
        }
        return largest;
    }

    public int code() {
        return code;
    }

    public int bytes() {
        return CODE_ZERO_BYTES << code;
    }
}
