package io.nvmeof.rdma.engine.work;

import org.jspecify.annotations.Nullable;

/** A first-in, first-out list that is linked through the work itself, so an empty queue takes no memory. */
public final class WorkList {
    private @Nullable Work head;
    private @Nullable Work tail;
    private int size;

    public void add(Work work) {
        work.next = null;
        if (tail == null) {
            head = work;
        } else {
            tail.next = work;
        }
        tail = work;
        size++;
    }

    @Nullable
    public Work peek() {
        return head;
    }

    @Nullable
    public Work poll() {
        Work first = head;
        if (first != null) {
            head = first.next;
            if (head == null) {
                tail = null;
            }
            size--;
        }
        return first;
    }

    public int size() {
        return size;
    }
}
