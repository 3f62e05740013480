package io.nvmeof.target.server.model;

import io.nvmeof.target.spec.AnaState;
import java.util.Collections;

/** The state of every ANA group on one port. Immutable. */
public final class AnaStates {
    /** Groups are numbered from 1 to this. */
    public static final int MAX_GROUPS = 128;

    public static final int DEFAULT_GROUP = 1;

    public static final AnaStates ALL_OPTIMIZED =
            new AnaStates(Collections.nCopies(MAX_GROUPS, AnaState.OPTIMIZED).toArray(AnaState[]::new));

    private final AnaState[] states;

    private AnaStates(AnaState[] states) {
        this.states = states;
    }

    public AnaState of(int group) {
        return states[group - 1];
    }

    /** Returns the group, or throws with a message for the user. */
    public static int checkGroup(int group) {
        if (group < 1 || group > MAX_GROUPS) {
            throw new IllegalArgumentException("ANA groups go from 1 to " + MAX_GROUPS + ", not " + group);
        }
        return group;
    }

    public AnaStates with(int group, AnaState state) {
        AnaState[] changed = states.clone();
        changed[group - 1] = state;
        return new AnaStates(changed);
    }
}
