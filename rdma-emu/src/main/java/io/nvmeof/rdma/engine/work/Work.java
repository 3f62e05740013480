package io.nvmeof.rdma.engine.work;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.Completion.Status;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.WorkRequest;
import io.nvmeof.rdma.wire.Opcode;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** A posted work request. The same object moves from its work queue to a completion queue, then back to the pool. */
public final class Work implements Completion {
    /** The {@link #firstSequence} of work that has not been sent yet. */
    public static final long UNSENT = -1;

    public final ScatterList buffers = new ScatterList();

    /** The link of whichever list holds this work. */
    @Nullable
    public Work next;

    public long remoteAddress;
    public int remoteKey;
    public boolean signalled;
    public boolean divisible;
    public long firstSequence;
    public long endSequence;

    private long id;
    private Operation operation = Operation.SEND;
    private int length;
    private Opcode.Trailer trailer = Opcode.Trailer.NONE;
    private int trailerValue;
    private Status status = Status.SUCCESS;
    private @Nullable QueuePair queuePair;

    void copyFrom(WorkRequest request, Domain domain) {
        buffers.copyFrom(request, domain);
        id = request.id();
        operation = request.operation();
        length = request.length();
        remoteAddress = request.remoteAddress();
        remoteKey = request.remoteKey();
        signalled = request.isSignalled();
        divisible = request.isDivisible();
        firstSequence = UNSENT;
        if (request.invalidates()) {
            trailer = Opcode.Trailer.INVALIDATE;
            trailerValue = remoteKey;
        } else {
            trailer = request.hasImmediate() ? Opcode.Trailer.IMMEDIATE : Opcode.Trailer.NONE;
            trailerValue = request.immediate();
        }
    }

    /** Records the message that a receive took. */
    public void received(Operation how, int messageLength, Opcode lastOpcode, DirectBuffer header) {
        operation = how;
        length = messageLength;
        trailer = lastOpcode.trailer();
        trailerValue = trailer == Opcode.Trailer.NONE ? 0 : lastOpcode.trailerValue(header);
    }

    void finish(QueuePair owner, Status outcome) {
        queuePair = owner;
        status = outcome;
    }

    /** Spare work may lie in the pool for good, and would keep a closed connection and all that it refers to. */
    void forgetOwner() {
        queuePair = null;
        buffers.forgetLender();
    }

    public boolean holds(long sequence) {
        return firstSequence != UNSENT && sequence >= firstSequence && sequence < endSequence;
    }

    public Opcode.Trailer trailer() {
        return trailer;
    }

    public int trailerValue() {
        return trailerValue;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public Operation operation() {
        return operation;
    }

    @Override
    public Status status() {
        return status;
    }

    @Override
    public QueuePair queuePair() {
        return requireNonNull(queuePair);
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public boolean hasImmediate() {
        return trailer == Opcode.Trailer.IMMEDIATE;
    }

    @Override
    public int immediate() {
        return trailerValue;
    }

    @Override
    public boolean hasInvalidatedKey() {
        return trailer == Opcode.Trailer.INVALIDATE;
    }

    @Override
    public int invalidatedKey() {
        return trailerValue;
    }
}
