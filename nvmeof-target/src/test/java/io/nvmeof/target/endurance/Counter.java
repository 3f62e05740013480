package io.nvmeof.target.endurance;

/** A number that a driver keeps raising in some stored state, with one change in flight at a time. */
final class Counter {
    private volatile long sent;
    private volatile long acknowledged;

    long next() {
        sent = acknowledged + 1;
        return sent;
    }

    void acknowledge() {
        acknowledged = sent;
    }

    /** It also counts the changes that have taken effect. */
    long value() {
        return acknowledged;
    }

    /** Takes up what a restarted target has. */
    void recover(String what, long found) {
        Check.that(
                found == acknowledged || found == sent,
                "%s is %d, after %d was acknowledged",
                what,
                found,
                acknowledged);
        sent = found;
        acknowledged = found;
    }
}
