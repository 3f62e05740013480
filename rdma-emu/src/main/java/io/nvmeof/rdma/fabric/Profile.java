package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.loop.Loop;

/**
 * A stretch of network to put in front of a real link: a queue and a cable in each direction.
 *
 * @param bufferBytes of each queue; a full one drops what the peer sends, and makes this end wait
 */
public record Profile(CableSpec cable, long bufferBytes, Ecn ecn, long seed) {
    /** The link to use in place of this one, on the same loop. Any thread may call it. */
    public Link inFrontOf(Link link, Loop loop) {
        return new ProfiledLink(link, loop, this);
    }
}
