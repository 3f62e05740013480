package io.nvmeof.rdma.link.local;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.LentRegion;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.base.Hub;

/**
 * Joins devices that share a loop. A frame is handed to its receiver as it is sent, so its payload moves straight from
 * region to region in one copy, as DMA would move it. Nothing is lost, and nothing needs a checksum.
 */
public final class LocalNetwork {
    private final Hub hub = new Hub();

    /** Makes the link of a new device. Like all else here, call it on the loop that the devices share. */
    public Link attach(Gid address) {
        return hub.attach(new Hub.Member(hub, address, Link.NO_WINDOW) {
            @Override
            public boolean isDirect() {
                return true;
            }

            @Override
            public void send(Frame frame, long nowNs) {
                Hub.Member receiver = hub.receiverOf(frame);
                if (receiver == null) {
                    counters.increment(Counter.DROP_UNSENDABLE);
                } else {
                    LentRegion lender = frame.lender();
                    if (lender != null) {
                        lender.onSentInPlace(frame.payloadLength());
                    }
                    receiver.receive(frame, nowNs);
                }
            }
        });
    }
}
