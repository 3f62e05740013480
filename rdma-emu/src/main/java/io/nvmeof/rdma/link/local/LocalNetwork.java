package io.nvmeof.rdma.link.local;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import java.util.Arrays;
import org.agrona.collections.ArrayUtil;

/**
 * Joins devices that share a loop. A frame is handed to its receiver as it is sent, so its payload moves straight from
 * region to region in one copy, as DMA would move it. Nothing is lost, and nothing needs a checksum.
 */
public final class LocalNetwork {
    private LocalLink[] links = new LocalLink[0];

    /** Makes the link of a new device. Like all else here, call it on the loop that the devices share. */
    public Link attach(Gid address) {
        if (Arrays.stream(links).anyMatch(link -> link.address.equals(address))) {
            throw new IllegalArgumentException(address + " is already attached");
        }
        LocalLink link = new LocalLink(address);
        links = ArrayUtil.add(links, link);
        return link;
    }

    private final class LocalLink implements Link {
        private final Gid address;
        private final Counters counters = new Counters();
        private final Frame outgoing = new Frame();
        private FrameHandler handler = (_, _) -> {};

        LocalLink(Gid address) {
            this.address = address;
        }

        @Override
        public Gid address() {
            return address;
        }

        @Override
        public Counters counters() {
            return counters;
        }

        @Override
        public PathMtu pathMtu(Gid remote) {
            return PathMtu.MTU_4096;
        }

        @Override
        public boolean isDirect() {
            return true;
        }

        @Override
        public void start(FrameHandler newHandler) {
            handler = newHandler;
        }

        @Override
        public int poll(long nowNs) {
            return 0;
        }

        @Override
        public Frame claim(int trafficClass) {
            return outgoing;
        }

        @Override
        public void send(Frame frame, long nowNs) {
            for (LocalLink link : links) {
                if (frame.isTo(link.address)) {
                    link.handler.onFrame(frame, nowNs);
                    return;
                }
            }
            counters.increment(Counter.DROP_UNSENDABLE);
        }

        @Override
        public void flush(long nowNs) {
            // Every frame has been delivered already.
        }

        @Override
        public void close() {
            links = ArrayUtil.remove(links, this);
        }
    }
}
