package io.nvmeof.target.server.subsystem;

import io.nvmeof.target.spec.AsyncEvent;
import io.nvmeof.target.spec.Reservation.Notification;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A controller's unread reservation notifications, and which kinds its host has masked for each namespace. */
public final class ReservationLog {
    /** The oldest, and as many more as the log page can count. */
    private static final int MAX_UNREAD = 256;

    private record Entry(long count, int kind, int nsid) {}

    private final ArrayDeque<Entry> unread = new ArrayDeque<>(0);
    private final Map<Integer, Integer> masks = new HashMap<>();
    private final AsyncEvents events;
    private long count;

    ReservationLog(AsyncEvents events) {
        this.events = events;
    }

    public int mask(int nsid) {
        return masks.getOrDefault(nsid, 0);
    }

    public void setMask(int nsid, int bits) {
        masks.put(nsid, bits & Notification.ALL_MASKED);
    }

    /** The log page of the oldest notification, which is all zeros if there is none. */
    public DirectBuffer page() {
        UnsafeBuffer page = new UnsafeBuffer(new byte[Notification.BYTES]);
        Entry entry = unread.peek();
        if (entry != null) {
            page.putLong(Notification.COUNT, entry.count());
            page.putByte(Notification.KIND, (byte) entry.kind());
            page.putByte(Notification.MORE_AVAILABLE, (byte) unread.size());
            page.putInt(Notification.NSID, entry.nsid());
        }
        return page;
    }

    public void dropOldest() {
        unread.poll();
    }

    void add(int kind, int nsid) {
        if ((mask(nsid) & 1 << kind) != 0) {
            return;
        }
        if (unread.size() == MAX_UNREAD) {
            // The gap in the counts tells the host that some were lost.
            unread.removeLast();
        }
        unread.add(new Entry(++count, kind, nsid));
        events.raise(AsyncEvent.RESERVATION_LOG_AVAILABLE);
    }

    void reset() {
        unread.clear();
        masks.clear();
        count = 0;
    }
}
