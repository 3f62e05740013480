package io.nvmeof.target.fault;

import java.util.List;

/** A target's fault rules. Any thread may call it. Where several rules match, the oldest that fires acts. */
public interface Faults {
    int MAX_RULES = 256;

    /**
     * Puts a rule in force for everything that arrives after this call.
     *
     * @throws IllegalArgumentException if it lacks a setting that its action needs, or there is no room for it
     */
    Fault add(FaultRule rule);

    /** Oldest first, including those that have ended but have not been removed. */
    List<Fault> list();

    /** Removes every rule. */
    default void clear() {
        list().forEach(Fault::remove);
    }
}
