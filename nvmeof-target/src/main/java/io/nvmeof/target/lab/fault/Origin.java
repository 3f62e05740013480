package io.nvmeof.target.lab.fault;

import java.net.InetAddress;

/** Whose a packet or a command is. A rule that asks for a part which is not known yet does not match. */
record Origin(InetAddress address, int portId, String hostNqn, String subsystemNqn, int queueId) {
    static final int UNKNOWN_ID = -1;
    private static final String UNKNOWN_NQN = "";

    /** For a connection that has no controller yet. */
    static Origin unconnected(InetAddress address, int portId, int queueId) {
        return new Origin(address, portId, UNKNOWN_NQN, UNKNOWN_NQN, queueId);
    }

    Origin named(String newHostNqn, String newSubsystemNqn, int newQueueId) {
        return new Origin(address, portId, newHostNqn, newSubsystemNqn, newQueueId);
    }
}
