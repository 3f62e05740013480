package io.nvmeof.rdma.verbs;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.LentRegion;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes one operation. Posting copies it, so one instance can serve for all posts. Start with the operation, then
 * add its buffers: {@code request.write(id, address, key).add(region, 0, 4096).unsignalled()}.
 */
public final class WorkRequest {
    /** The most buffers in one scatter or gather list. */
    public static final int MAX_BUFFERS = 16;

    /** The longest message. */
    public static final int MAX_MESSAGE_BYTES = 1 << 30;

    /** Fields, because a store into an array of an interface type costs a type check. */
    private static final class Buffer {
        @Nullable
        MemoryRegion region;

        long offset;
        int length;
    }

    private final Buffer[] buffers =
            Stream.generate(Buffer::new).limit(MAX_BUFFERS).toArray(Buffer[]::new);
    private int bufferCount;
    private @Nullable LentRegion lent;
    private int length;
    private Operation operation = Operation.SEND;
    private long id;
    private long remoteAddress;
    private int remoteKey;
    private boolean signalled;
    private boolean hasImmediate;
    private int immediate;
    private boolean invalidates;
    private boolean divisible;

    /** Starts a SEND. The id comes back in its completion. */
    public WorkRequest send(long id) {
        return start(Operation.SEND, id, 0, 0);
    }

    /** Starts a SEND that also invalidates one of the peer's keys. */
    public WorkRequest sendAndInvalidate(long id, int remoteKey) {
        start(Operation.SEND, id, 0, remoteKey);
        invalidates = true;
        return this;
    }

    public WorkRequest write(long id, long remoteAddress, int remoteKey) {
        return start(Operation.WRITE, id, remoteAddress, remoteKey);
    }

    public WorkRequest read(long id, long remoteAddress, int remoteKey) {
        return start(Operation.READ, id, remoteAddress, remoteKey);
    }

    public WorkRequest receive(long id) {
        return start(Operation.RECEIVE, id, 0, 0);
    }

    /** Appends a buffer to the scatter or gather list. */
    public WorkRequest add(MemoryRegion region, long offset, int bufferLength) {
        Objects.checkFromIndexSize(offset, bufferLength, region.length());
        if (lent != null) {
            throw new IllegalStateException("a lent region is its work request's only buffer");
        }
        if (bufferCount == MAX_BUFFERS || bufferLength > MAX_MESSAGE_BYTES - length) {
            throw new IllegalArgumentException("a work request holds at most 16 buffers and 1 GiB");
        }
        Buffer buffer = buffers[bufferCount++];
        buffer.region = region;
        buffer.offset = offset;
        buffer.length = bufferLength;
        length += bufferLength;
        return this;
    }

    /** Makes the first bytes of a lent region all that a WRITE or SEND sends. */
    public WorkRequest add(LentRegion region, int regionLength) {
        Objects.checkFromIndexSize(
                region.offset(), regionLength, region.memory().byteSize());
        if (bufferCount > 0 || lent != null || (operation != Operation.SEND && operation != Operation.WRITE)) {
            throw new IllegalStateException("a lent region is the only buffer of a WRITE or a SEND");
        }
        lent = region;
        length = regionLength;
        return this;
    }

    /** Lets a WRITE go as one message for each packet, where a link sends packets of equal length more cheaply. */
    public WorkRequest divisible() {
        if (operation != Operation.WRITE || hasImmediate) {
            throw new IllegalStateException("only a WRITE without immediate data is divisible");
        }
        divisible = true;
        return this;
    }

    /** Adds 32 bits that the peer finds in its receive completion. A WRITE then uses up one of the peer's receives. */
    public WorkRequest withImmediate(int value) {
        if (invalidates || divisible || (operation != Operation.SEND && operation != Operation.WRITE)) {
            throw new IllegalStateException("only a plain SEND or a WRITE carries immediate data");
        }
        hasImmediate = true;
        immediate = value;
        return this;
    }

    /** Asks for no completion on success. A later request's completion then stands for this one's too. */
    public WorkRequest unsignalled() {
        if (operation == Operation.RECEIVE) {
            throw new IllegalStateException("a receive always has a completion");
        }
        signalled = false;
        return this;
    }

    public Operation operation() {
        return operation;
    }

    public long id() {
        return id;
    }

    public long remoteAddress() {
        return remoteAddress;
    }

    /** The key to access, or for a SEND the key to invalidate. */
    public int remoteKey() {
        return remoteKey;
    }

    public boolean isSignalled() {
        return signalled;
    }

    public boolean hasImmediate() {
        return hasImmediate;
    }

    public int immediate() {
        return immediate;
    }

    public boolean invalidates() {
        return invalidates;
    }

    /** The length of all buffers together. */
    public int length() {
        return length;
    }

    public boolean isDivisible() {
        return divisible;
    }

    public @Nullable LentRegion lentRegion() {
        return lent;
    }

    public int bufferCount() {
        return bufferCount;
    }

    public MemoryRegion bufferRegion(int index) {
        return requireNonNull(buffers[index].region);
    }

    public long bufferOffset(int index) {
        return buffers[index].offset;
    }

    public int bufferLength(int index) {
        return buffers[index].length;
    }

    private WorkRequest start(Operation newOperation, long newId, long address, int key) {
        operation = newOperation;
        id = newId;
        remoteAddress = address;
        remoteKey = key;
        bufferCount = 0;
        length = 0;
        signalled = true;
        hasImmediate = false;
        invalidates = false;
        divisible = false;
        lent = null;
        return this;
    }
}
