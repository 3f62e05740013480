package io.nvmeof.target.server.model;

/** Where a port's discovery log shows the subsystems that the port exports. */
public enum DiscoveryScope {
    /** On every port that exports them, so that one {@code nvme connect-all} makes all paths. */
    ALL_PATHS,

    /** On this port alone, after an entry for the discovery service itself, as Linux's target does. */
    THIS_PORT
}
