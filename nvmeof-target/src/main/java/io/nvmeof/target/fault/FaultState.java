package io.nvmeof.target.fault;

/** Where a rule is in its life. */
public enum FaultState {
    /** Its {@code after} time has not come. */
    WAITING,
    ACTIVE,
    /** It takes no more commands, but still keeps some from running. */
    HOLDING,
    ENDED,
    /** Its bad blocks have all been written. It becomes active again if it comes to cover another disk. */
    HEALED
}
