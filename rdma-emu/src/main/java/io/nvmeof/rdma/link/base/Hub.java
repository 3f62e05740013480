package io.nvmeof.rdma.link.base;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Shard;
import java.util.Arrays;
import org.agrona.collections.ArrayUtil;
import org.jspecify.annotations.Nullable;

/** The links of one network within a process. The network says what sending does. */
public final class Hub {
    private Member[] members = new Member[0];

    public Member attach(Member link) {
        if (Arrays.stream(members).anyMatch(member -> member.address().equals(link.address()))) {
            throw new IllegalArgumentException(link.address() + " is already attached");
        }
        members = ArrayUtil.add(members, link);
        return link;
    }

    /** The link that has the frame's destination address, if any. */
    public @Nullable Member receiverOf(Frame frame) {
        for (Member member : members) {
            if (frame.isTo(member.address())) {
                return member;
            }
        }
        return null;
    }

    /** A link that stays on its hub until it is closed. */
    public abstract static class Member extends BaseLink {
        private final Frame outgoing = new Frame();
        private final Hub hub;

        protected Member(Hub hub, Gid address, int windowBytes) {
            super(address, windowBytes, Shard.WHOLE);
            this.hub = hub;
        }

        public void receive(Frame frame, long nowNs) {
            handler.onFrame(frame, nowNs);
        }

        @Override
        public PathMtu pathMtu(Gid remote) {
            return PathMtu.MTU_4096;
        }

        @Override
        public Frame claim(int trafficClass) {
            return outgoing;
        }

        @Override
        public void close() {
            hub.members = ArrayUtil.remove(hub.members, this);
        }
    }
}
