package io.nvmeof.target.spec;

/** How well a port reaches the namespaces of one asymmetric namespace access (ANA) group. */
public enum AnaState {
    OPTIMIZED(0x1, Status.SUCCESS),
    NON_OPTIMIZED(0x2, Status.SUCCESS),
    INACCESSIBLE(0x3, Status.ANA_INACCESSIBLE),
    PERSISTENT_LOSS(0x4, Status.ANA_PERSISTENT_LOSS),
    CHANGE(0xF, Status.ANA_TRANSITION);

    private final int code;
    private final int status;

    AnaState(int code, int status) {
        this.code = code;
        this.status = status;
    }

    /** As in the ANA log. */
    public int code() {
        return code;
    }

    /** What a command for such a namespace gets, which is success if it may run. */
    public int status() {
        return status;
    }
}
