package io.nvmeof.target.spec;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The fabrics that NVMe travels over here. */
public enum Transport {
    RDMA(1),
    TCP(3);

    private final int code;

    Transport(int code) {
        this.code = code;
    }

    /** The transport with this type in the discovery log, if it is one of ours. */
    public static Optional<Transport> ofCode(int code) {
        return Arrays.stream(values()).filter(known -> known.code == code).findFirst();
    }

    /** The transport type in the discovery log. */
    public int code() {
        return code;
    }

    /** The name in a URL, and for {@code nvme connect -t}. */
    public String scheme() {
        return name().toLowerCase(Locale.ROOT);
    }
}
