package io.nvmeof.target.fault;

/** The queue IDs from {@code firstId} to {@code lastId}. */
public record QueueMatch(int firstId, int lastId) {
    public static final int MAX_ID = 0xFFFF;
    public static final QueueMatch ADMIN = new QueueMatch(0, 0);
    public static final QueueMatch IO = new QueueMatch(1, MAX_ID);
    public static final QueueMatch ANY = new QueueMatch(0, MAX_ID);

    public QueueMatch {
        if (firstId < 0 || lastId < firstId || lastId > MAX_ID) {
            throw new IllegalArgumentException("queue IDs go from 0 to " + MAX_ID);
        }
    }

    public static QueueMatch of(int id) {
        return new QueueMatch(id, id);
    }

    public boolean contains(int id) {
        return id >= firstId && id <= lastId;
    }

    @Override
    public String toString() {
        if (lastId == 0) {
            return "admin";
        }
        if (lastId == MAX_ID && firstId <= 1) {
            return firstId == 0 ? "any" : "io";
        }
        return firstId == lastId ? String.valueOf(firstId) : firstId + "-" + lastId;
    }
}
