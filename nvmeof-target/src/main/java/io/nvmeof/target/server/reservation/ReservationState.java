package io.nvmeof.target.server.reservation;

import io.nvmeof.target.spec.ReservationType;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Who is registered with a namespace, and who has reserved it. Hosts are known by their host ID. Immutable.
 *
 * @param generation counts registrations, preemptions and clearings, and wraps
 * @param persistent whether all this outlasts a loss of power, as the disk's data does
 * @param keys each registrant's key, in the order of registration
 * @param type null if there is no reservation
 * @param holder null if there is no reservation, or if all registrants hold it
 */
public record ReservationState(
        int generation,
        boolean persistent,
        Map<UUID, Long> keys,
        @Nullable ReservationType type,
        @Nullable UUID holder) {

    public static final int MAX_REGISTRANTS = 256;

    public static final ReservationState UNUSED = new ReservationState(0, false, Map.of(), null, null);

    public ReservationState {
        keys = Collections.unmodifiableMap(new LinkedHashMap<>(keys));
        boolean consistent;
        if (type == null) {
            consistent = holder == null;
        } else {
            consistent = type.isHeldByAll() ? holder == null && !keys.isEmpty() : keys.containsKey(holder);
        }
        if (!consistent || keys.size() > MAX_REGISTRANTS) {
            throw new IllegalArgumentException("the reservation does not fit its registrants");
        }
    }

    public boolean isHeldBy(UUID hostId) {
        return type != null && (type.isHeldByAll() ? keys.containsKey(hostId) : hostId.equals(holder));
    }

    public boolean permits(UUID hostId, Access access) {
        if (type == null || access == Access.NONE || (access == Access.READ && type.allowsAllToRead())) {
            return true;
        }
        return type.admitsRegistrants() ? keys.containsKey(hostId) : hostId.equals(holder);
    }
}
