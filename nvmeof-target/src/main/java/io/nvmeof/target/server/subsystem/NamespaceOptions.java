package io.nvmeof.target.server.subsystem;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.target.server.model.AnaStates;
import io.nvmeof.target.server.model.DerivedNames;
import io.nvmeof.target.server.reservation.ReservationFile;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How a device appears in a subsystem.
 *
 * @param reservationFile where reservations outlast the target; without one, hosts cannot ask for that
 */
public record NamespaceOptions(
        int id,
        UUID uuid,
        UUID nguid,
        int anaGroup,
        @Nullable ReservationFile reservationFile) {
    /** As the UUID or the NGUID, says that hosts are shown none. */
    public static final UUID NO_IDENTIFIER = new UUID(0, 0);

    public NamespaceOptions {
        Subsystem.checkNamespaceId(id);
        AnaStates.checkGroup(anaGroup);
    }

    /** Names the namespace after the device's own identity. */
    public static NamespaceOptions of(int id, BlockDevice device) {
        UUID uuid = device.identity();
        return new NamespaceOptions(id, uuid, DerivedNames.nguid(uuid), AnaStates.DEFAULT_GROUP, null);
    }
}
