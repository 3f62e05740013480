package io.nvmeof.target.server.transport.tcp;

import io.nvmeof.target.protocol.tcp.PduException;
import io.nvmeof.target.protocol.tcp.PduFramer;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.queue.OffHeap;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.queue.StreamTap;
import io.nvmeof.target.spec.Cqe;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * One queue's unsent PDUs, as the vectors of a gathering write. Headers lie in its own memory, and data stays in the
 * requests' buffers. There is room for all that every request can send, and the room is reused only when everything
 * has gone. So no command may start between a write that leaves something and one that leaves nothing.
 */
final class Outbox implements AutoCloseable {
    // struct iovec.
    private static final int VECTOR_BYTES = 16;
    private static final int VECTOR_BASE = 0;
    private static final int VECTOR_LENGTH = 8;
    private static final int MAX_VECTORS_PER_WRITE = 1024;

    /** A request's data, and the headers between it and the previous data. */
    private static final int VECTORS_PER_REQUEST = 2;

    /** Stands for the ICResp and a termination PDU when room is counted. */
    private static final int SPARE_REQUESTS = 2;

    private final PduFramer framer = new PduFramer();
    private final Cqe completion = Cqe.allocate();
    private final StreamTap tap;
    private final OffHeap storage;
    private final UnsafeBuffer vectors;
    private final UnsafeBuffer headers;
    private final ByteBuffer bufferMemory;
    private final ArrayDeque<Request> answered = new ArrayDeque<>();

    /** For each answered request, where in the stream its last byte is. */
    private final long[] endPositions;

    private int firstVector;
    private int vectorCount;
    private int headersEnd;
    private boolean endsWithHeaders;
    private long queuedPosition;
    private long sentPosition;
    private boolean omitsResponses;

    Outbox(int requestLimit, MemorySegment bufferMemory, StreamTap tap) {
        this.tap = tap;
        this.bufferMemory = bufferMemory.asByteBuffer();
        endPositions = new long[requestLimit];
        int vectorBytes = (requestLimit + SPARE_REQUESTS) * VECTORS_PER_REQUEST * VECTOR_BYTES;
        int headerBytes = (requestLimit + SPARE_REQUESTS) * PduFramer.MAX_OVERHEAD_BYTES;
        storage = new OffHeap((long) vectorBytes + headerBytes);
        vectors = new UnsafeBuffer(storage.memory().address(), vectorBytes);
        headers = new UnsafeBuffer(storage.memory().address() + vectorBytes, headerBytes);
    }

    /** Without SQ flow control a host needs no queue head, so a read's data can say that it succeeded. */
    void omitResponsesAfterData() {
        omitsResponses = true;
    }

    /** Agrees to the digests, asks for no padding, and takes any transfer in one PDU. */
    void addConnectionResponse(int digests, int dataAlignment) {
        MutableDirectBuffer header = framer.begin(TcpPdu.TYPE_IC_RESPONSE, 0);
        header.putByte(TcpPdu.IC_DIGESTS, (byte) digests);
        header.putInt(TcpPdu.IC_MAX_H2C_DATA, Limits.MAX_TRANSFER_BYTES);
        frame(0);
        framer.configure(digests, dataAlignment);
    }

    void addReadyToTransfer(Request request) {
        beginTransfer(TcpPdu.TYPE_R2T, 0, request).putShort(TcpPdu.TRANSFER_TAG, (short) request.index());
        frame(0);
    }

    /** Holds the request until its data and response have been written. */
    void addAnswer(Request request) {
        request.writeCompletion(completion);
        boolean dataSaysAll = omitsResponses && request.returnsData() && completion.result() == 0;
        if (request.returnsData()) {
            addData(request, dataSaysAll ? TcpPdu.FLAG_LAST | TcpPdu.FLAG_SUCCESS : TcpPdu.FLAG_LAST);
        }
        if (!dataSaysAll) {
            completion.copyTo(framer.begin(TcpPdu.TYPE_RESPONSE, 0), TcpPdu.CAPSULE_ENTRY);
            frame(0);
        }
        endPositions[request.index()] = queuedPosition;
        answered.add(request);
    }

    void addTermination(PduException error, DirectBuffer faultyHeader) {
        int quotedBytes = framer.beginTermination(TcpPdu.TYPE_C2H_TERMINATE, error, faultyHeader);
        frame(quotedBytes);
        headers.putBytes(headersEnd, faultyHeader, 0, quotedBytes);
        commitHeaders(quotedBytes);
    }

    boolean isEmpty() {
        return vectorCount == 0;
    }

    /** Writes what the socket takes in one call, releases the requests that have gone, and returns how many bytes. */
    long writeTo(ByteStream socket) throws IOException {
        if (isEmpty()) {
            return 0;
        }
        long written = socket.write(
                vectors.addressOffset() + (long) firstVector * VECTOR_BYTES,
                Math.min(vectorCount - firstVector, MAX_VECTORS_PER_WRITE));
        if (tap.isOn()) {
            showToTap(written);
        }
        sentPosition += written;
        if (sentPosition == queuedPosition) {
            firstVector = 0;
            vectorCount = 0;
            headersEnd = 0;
            endsWithHeaders = false;
        } else {
            skip(written);
        }
        while (!answered.isEmpty() && endPositions[answered.element().index()] <= sentPosition) {
            answered.remove().release();
        }
        return written;
    }

    /** Nothing may be written after this. */
    void releaseAll() {
        while (!answered.isEmpty()) {
            answered.remove().release();
        }
    }

    @Override
    public void close() {
        storage.close();
    }

    private void addData(Request request, int flags) {
        beginTransfer(TcpPdu.TYPE_C2H_DATA, flags, request);
        frame(request.dataBytes());
        addVector(request.data().address() + request.dataOffset(), request.dataBytes());
        endsWithHeaders = false;
        if (framer.hasDataDigest()) {
            int start = (int) request.dataOffset();
            bufferMemory.limit(start + request.dataBytes()).position(start);
            headers.putInt(headersEnd, framer.digestOf(bufferMemory));
            commitHeaders(TcpPdu.DIGEST_BYTES);
        }
    }

    private MutableDirectBuffer beginTransfer(int type, int flags, Request request) {
        MutableDirectBuffer header = framer.begin(type, flags);
        header.putShort(TcpPdu.TRANSFER_COMMAND_ID, (short) request.sqe().commandId());
        header.putInt(TcpPdu.TRANSFER_LENGTH, request.dataBytes());
        return header;
    }

    private void frame(int dataBytes) {
        commitHeaders(framer.frame(headers, headersEnd, dataBytes));
    }

    /** Adds the bytes at {@code headersEnd}. Neighbours share a vector. */
    private void commitHeaders(int bytes) {
        if (endsWithHeaders) {
            int lengthField = (vectorCount - 1) * VECTOR_BYTES + VECTOR_LENGTH;
            vectors.putLong(lengthField, vectors.getLong(lengthField) + bytes);
            queuedPosition += bytes;
        } else {
            addVector(headers.addressOffset() + headersEnd, bytes);
            endsWithHeaders = true;
        }
        headersEnd += bytes;
    }

    private void addVector(long address, int bytes) {
        setVector(vectorCount++, address, bytes);
        queuedPosition += bytes;
    }

    private void setVector(int index, long address, long bytes) {
        vectors.putLong(index * VECTOR_BYTES + VECTOR_BASE, address);
        vectors.putLong(index * VECTOR_BYTES + VECTOR_LENGTH, bytes);
    }

    private void showToTap(long bytes) {
        long left = bytes;
        for (int vector = firstVector; left > 0; vector++) {
            long address = vectors.getLong(vector * VECTOR_BYTES + VECTOR_BASE);
            int length = (int) Math.min(left, lengthOf(vector));
            tap.onSent(address, length, address == headers.addressOffset());
            left -= length;
        }
    }

    /** Drops the first bytes, which are fewer than all. */
    private void skip(long bytes) {
        long left = bytes;
        while (left >= lengthOf(firstVector)) {
            left -= lengthOf(firstVector++);
        }
        long address = vectors.getLong(firstVector * VECTOR_BYTES + VECTOR_BASE);
        setVector(firstVector, address + left, lengthOf(firstVector) - left);
    }

    private long lengthOf(int vector) {
        return vectors.getLong(vector * VECTOR_BYTES + VECTOR_LENGTH);
    }
}
