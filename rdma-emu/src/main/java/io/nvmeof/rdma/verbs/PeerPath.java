package io.nvmeof.rdma.verbs;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import java.util.Objects;

/**
 * What the two ends of a connection agreed on, as one end sees it.
 *
 * @param sendPsn the PSN of this end's first request
 * @param receivePsn the PSN of the peer's first request
 * @param initiatorDepth how many READs this end may have outstanding
 * @param responderResources how many READs the peer may have outstanding
 * @param trafficClass the IP header's byte of DSCP and ECN bits
 */
public record PeerPath(
        Gid local,
        Gid remote,
        int remoteQueuePair,
        PathMtu mtu,
        int sendPsn,
        int receivePsn,
        int initiatorDepth,
        int responderResources,
        int trafficClass,
        RetryPolicy retry) {

    public PeerPath {
        Objects.checkIndex(initiatorDepth, RdmaDevice.MAX_OUTSTANDING_READS + 1);
        Objects.checkIndex(responderResources, RdmaDevice.MAX_OUTSTANDING_READS + 1);
    }
}
