package io.nvmeof.target.server.transport.tcp;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.protocol.tcp.PduConnection;
import io.nvmeof.target.protocol.tcp.PduException;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.Status;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One queue's requests that wait for the host's data. Each has one R2T for all of it, whose tag is its index. */
final class Fetches {
    private final @Nullable Request[] requests;
    private final int[] receivedBytes;
    private final boolean[] damaged;
    private final long[] askedNs;
    private final UnsafeBuffer destination = new UnsafeBuffer(new byte[0]);
    private int count;

    Fetches(int requestLimit) {
        requests = new Request[requestLimit];
        receivedBytes = new int[requestLimit];
        damaged = new boolean[requestLimit];
        askedNs = new long[requestLimit];
    }

    void add(Request request, long nowNs) {
        int tag = request.index();
        requests[tag] = request;
        receivedBytes[tag] = 0;
        damaged[tag] = false;
        askedNs[tag] = nowNs;
        count++;
    }

    /** Checks that an H2CData header announces the next part of what an R2T asked for, and returns where that goes. */
    MutableDirectBuffer roomForData(DirectBuffer header, int dataBytes) throws PduException {
        int tag = Fields.getU16(header, TcpPdu.TRANSFER_TAG);
        Request request = tag < requests.length ? requests[tag] : null;
        if (request == null) {
            throw PduException.invalidField(TcpPdu.TRANSFER_TAG, "data with tag " + tag + ", which no R2T asked for");
        }
        if (Fields.getU16(header, TcpPdu.TRANSFER_COMMAND_ID) != request.sqe().commandId()) {
            throw PduException.invalidField(TcpPdu.TRANSFER_COMMAND_ID, "data with another command's tag");
        }
        if (dataBytes > Limits.MAX_TRANSFER_BYTES) {
            throw new PduException(TcpPdu.LIMIT_EXCEEDED, 0, "a data PDU of " + dataBytes + " bytes");
        }
        PduConnection.nextPart(header, receivedBytes[tag], request.dataBytes());
        destination.wrap(request.data().address() + request.dataOffset() + receivedBytes[tag], dataBytes);
        return destination;
    }

    /** The data has gone to the place that {@link #roomForData} gave for this header. */
    void onData(DirectBuffer header, int dataBytes, boolean intact) {
        int tag = Fields.getU16(header, TcpPdu.TRANSFER_TAG);
        receivedBytes[tag] += dataBytes;
        damaged[tag] |= !intact;
        if (receivedBytes[tag] < requireNonNull(requests[tag]).dataBytes()) {
            return;
        }
        if (damaged[tag]) {
            remove(tag).onFetchFailed(Status.TRANSIENT_TRANSPORT_ERROR);
        } else {
            remove(tag).onDataFetched();
        }
    }

    boolean hasAnyAskedBefore(long timeNs) {
        for (int tag = 0; count > 0 && tag < requests.length; tag++) {
            if (requests[tag] != null && askedNs[tag] < timeNs) {
                return true;
            }
        }
        return false;
    }

    void releaseAll() {
        for (int tag = 0; count > 0; tag++) {
            if (requests[tag] != null) {
                remove(tag).release();
            }
        }
    }

    private Request remove(int tag) {
        Request request = requireNonNull(requests[tag]);
        requests[tag] = null;
        count--;
        return request;
    }
}
