package io.nvmeof.target.server.reservation;

import io.nvmeof.target.spec.Reservation.Notification;
import io.nvmeof.target.spec.ReservationType;
import io.nvmeof.target.spec.Status;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one host's command does to a namespace's reservations. It works on a copy of the state, and each action returns
 * the command's status. Unless that is success, the change is thrown away.
 */
public final class ReservationChange {
    private final UUID hostId;
    private final Map<UUID, Long> keys;
    private final Map<UUID, Integer> notifications = new HashMap<>();
    private int generation;
    private boolean persistent;
    private @Nullable ReservationType type;
    private @Nullable UUID holder;

    public ReservationChange(ReservationState before, UUID hostId) {
        this.hostId = hostId;
        keys = new LinkedHashMap<>(before.keys());
        generation = before.generation();
        persistent = before.persistent();
        type = before.type();
        holder = before.holder();
    }

    public boolean isRegistered() {
        return keys.containsKey(hostId);
    }

    public boolean isRegisteredWith(long key) {
        return Long.valueOf(key).equals(keys.get(hostId));
    }

    public int setPersistent(boolean wanted) {
        persistent = wanted;
        return Status.SUCCESS;
    }

    /** Registers the host, or replaces its key. Zero unregisters it, which is the only way that Linux's ioctls have. */
    public int setKey(long key) {
        if (key == 0) {
            return isRegistered() ? unregister() : Status.SUCCESS;
        }
        if (!isRegistered() && keys.size() == ReservationState.MAX_REGISTRANTS) {
            return Status.INTERNAL_ERROR;
        }
        keys.put(hostId, key);
        generation++;
        return Status.SUCCESS;
    }

    public int unregister() {
        keys.remove(hostId);
        if (hostId.equals(holder) || keys.isEmpty()) {
            endReservation();
        }
        generation++;
        return Status.SUCCESS;
    }

    public int acquire(ReservationType wanted) {
        if (type == null) {
            reserve(wanted);
        }
        return holds() && type == wanted ? Status.SUCCESS : Status.RESERVATION_CONFLICT;
    }

    public int preempt(long victimKey, ReservationType wanted) {
        generation++;
        boolean heldByAll = type != null && type.isHeldByAll();
        if (heldByAll && victimKey == 0) {
            takeOver(_ -> true, wanted);
        } else if (holder != null && Long.valueOf(victimKey).equals(keys.get(holder))) {
            takeOver(key -> key == victimKey, wanted);
        } else if (holder != null && victimKey == 0) {
            return Status.INVALID_FIELD;
        } else if (heldByAll && !keys.containsValue(victimKey)) {
            return Status.RESERVATION_CONFLICT;
        } else {
            removeOthers(key -> key == victimKey);
            keys.remove(hostId, victimKey);
            if (keys.isEmpty()) {
                endReservation();
            }
        }
        return Status.SUCCESS;
    }

    /** It is no error for a registrant that holds nothing. */
    public int release(@Nullable ReservationType named) {
        if (holds()) {
            if (named != type) {
                return Status.INVALID_FIELD;
            }
            endReservation();
        }
        return Status.SUCCESS;
    }

    public int clear() {
        notifyOthers(Notification.RESERVATION_PREEMPTED);
        keys.clear();
        endReservation();
        generation++;
        return Status.SUCCESS;
    }

    public ReservationState after() {
        return new ReservationState(generation, persistent, keys, type, holder);
    }

    /** The kind of notification for each host ID that gets one. */
    public Map<UUID, Integer> notifications() {
        return notifications;
    }

    private boolean holds() {
        return type != null && (type.isHeldByAll() || hostId.equals(holder));
    }

    private void reserve(ReservationType wanted) {
        type = wanted;
        holder = wanted.isHeldByAll() ? null : hostId;
    }

    private void endReservation() {
        if (type != null && type.admitsRegistrants()) {
            notifyOthers(Notification.RESERVATION_RELEASED);
        }
        type = null;
        holder = null;
    }

    private void takeOver(Predicate<Long> isVictimKey, ReservationType wanted) {
        removeOthers(isVictimKey);
        if (wanted != type) {
            notifyOthers(Notification.RESERVATION_RELEASED);
        }
        reserve(wanted);
    }

    private void removeOthers(Predicate<Long> isVictimKey) {
        Map.copyOf(keys).forEach((other, key) -> {
            if (!other.equals(hostId) && isVictimKey.test(key)) {
                keys.remove(other);
                notifications.put(other, Notification.REGISTRATION_PREEMPTED);
            }
        });
    }

    private void notifyOthers(int kind) {
        keys.keySet().stream().filter(other -> !other.equals(hostId)).forEach(other -> notifications.put(other, kind));
    }
}
