package io.nvmeof.target.protocol.tcp;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** What the connections of one loop share. As its task, it writes for those that have output, and looks at no others. */
public final class PduLoop implements Task {
    private static final int INPUT_BYTES = 256 * 1024;

    /** Where every connection reads to. Each consumes all that it has read. */
    final ByteBuffer input = ByteBuffer.allocateDirect(INPUT_BYTES);

    final long inputAddress = MemorySegment.ofBuffer(input).address();
    final ArrayDeque<PduConnection> withOutput = new ArrayDeque<>();

    private final Loop loop;

    public PduLoop(Loop loop) {
        this.loop = loop;
    }

    @Override
    public int poll(long nowNs) {
        return 0;
    }

    @Override
    public int flush(long nowNs) {
        int work = withOutput.size();
        for (int left = work; left > 0; left--) {
            withOutput.remove().flush();
        }
        return work;
    }

    @Override
    public long nextDeadlineNs() {
        return withOutput.isEmpty() ? NEVER : loop.nowNs();
    }
}
