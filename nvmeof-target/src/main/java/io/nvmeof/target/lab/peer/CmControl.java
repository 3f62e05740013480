package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Control messages as SENDs on a connection of their own, which is what perftest's -R uses. */
final class CmControl implements Control {
    /** More than any message has, so that a wrong length can be named. */
    private static final int SLOT_BYTES = 1024;

    /** A SEND's memory stays in use until its ACK, which may be lost while the answer is not. */
    private static final int SEND_SLOTS = 64;

    private final Session session;
    private final Gid local;
    private final Gid remote;
    private final End end;
    private final WorkRequest work = new WorkRequest();
    private final ByteBuffer inbox = ByteBuffer.allocateDirect(SLOT_BYTES);
    private final ByteBuffer outbox = ByteBuffer.allocateDirect(SLOT_BYTES * SEND_SLOTS);
    private final MemoryRegion inboxRegion;
    private final MemoryRegion outboxRegion;
    private int nextSlot;
    private int awaitedBytes;
    private @Nullable Consumer<ByteBuffer> reader;

    CmControl(Session session, Gid local, Gid remote) {
        this.session = session;
        this.local = local;
        this.remote = remote;
        inboxRegion = session.domain().register(MemorySegment.ofBuffer(inbox), Access.LOCAL);
        outboxRegion = session.domain().register(MemorySegment.ofBuffer(outbox), Access.LOCAL);
        end = new End(session, SEND_SLOTS - 1);
        end.onCompletion(this::onCompletion);
        postReceive();
    }

    End end() {
        return end;
    }

    @Override
    public Gid local() {
        return local;
    }

    @Override
    public Gid remote() {
        return remote;
    }

    @Override
    public boolean isText() {
        return false;
    }

    @Override
    public void send(ByteBuffer message) {
        int offset = nextSlot * SLOT_BYTES;
        nextSlot = (nextSlot + 1) % SEND_SLOTS;
        outbox.put(offset, message, 0, message.limit());
        end.post(work.send(0).add(outboxRegion, offset, message.limit()));
    }

    @Override
    public void receive(int bytes, Consumer<ByteBuffer> then) {
        awaitedBytes = bytes;
        reader = then;
    }

    @Override
    public void onPeerLeft(Runnable handler) {
        end.onClose(_ -> handler.run());
    }

    private void postReceive() {
        end.post(work.receive(0).add(inboxRegion, 0, SLOT_BYTES));
    }

    private void onCompletion(Completion completion) {
        if (completion.operation() != Operation.RECEIVE) {
            return;
        }
        Consumer<ByteBuffer> then = reader;
        if (then == null || completion.length() != awaitedBytes) {
            throw Exchange.outOfStep(session, "a message of " + completion.length() + " bytes");
        }
        reader = null;
        ByteBuffer message = ByteBuffer.allocate(awaitedBytes).put(0, inbox, 0, awaitedBytes);
        postReceive();
        then.accept(message);
    }
}
