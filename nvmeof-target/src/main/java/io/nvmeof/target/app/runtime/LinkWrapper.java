package io.nvmeof.target.app.runtime;

import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.loop.Loop;

/** Puts something between a RoCEv2 socket and the target, such as a fabric profile. */
@FunctionalInterface
public interface LinkWrapper {
    LinkWrapper NONE = (link, _) -> link;

    /** Returns the link to use in place of this one, on the same loop. It is called on another thread. */
    Link wrap(Link link, Loop loop);
}
