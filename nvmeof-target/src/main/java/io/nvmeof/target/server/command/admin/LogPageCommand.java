package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.server.command.CommandSet;
import io.nvmeof.target.server.command.ControlCommand;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.subsystem.Settings;
import io.nvmeof.target.server.subsystem.Subsystem;
import io.nvmeof.target.server.volume.Statistic;
import io.nvmeof.target.spec.Commands.GetLog;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.IdentifyController;
import io.nvmeof.target.spec.LogPage;
import io.nvmeof.target.spec.LogPage.Effects;
import io.nvmeof.target.spec.LogPage.FirmwareSlot;
import io.nvmeof.target.spec.LogPage.Smart;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Get Log Page. The host gets the part that it asked for, with zeros past the end. */
final class LogPageCommand extends ControlCommand {
    private static final int ALL_SPARE_PERCENT = 100;

    @Override
    public boolean admit(CommandRequest request) {
        Sqe sqe = request.sqe();
        if (GetLog.lengthBytes(sqe) > Limits.MAX_TRANSFER_BYTES) {
            return request.refuse(Status.INVALID_FIELD, GetLog.DWORD_COUNT);
        }
        if (GetLog.offsetBytes(sqe) < 0 || GetLog.offsetBytes(sqe) % Integer.BYTES != 0) {
            return request.refuse(Status.INVALID_FIELD, GetLog.OFFSET);
        }
        request.expectData((int) GetLog.lengthBytes(sqe));
        return true;
    }

    @Override
    protected void run(CommandRequest request) {
        Controller controller = request.controller();
        int logId = GetLog.logId(request.sqe());
        boolean read = controller.subsystem().isDiscovery() ? readDiscovery(request) : readWholePage(request);
        if (!read) {
            return;
        }
        if (logId == LogPage.CHANGED_NAMESPACES) {
            controller.forgetChangedNamespaces();
        } else if (logId == LogPage.RESERVATION_NOTIFICATION) {
            controller.reservationLog().dropOldest();
        }
        if (!GetLog.retainAsyncEvent(request.sqe())) {
            controller.events().onLogRead(logId);
        }
    }

    /** Takes any offset: the log may shrink between a host's reads, which the host notices by its generation. */
    private static boolean readDiscovery(CommandRequest request) {
        if (GetLog.logId(request.sqe()) != LogPage.DISCOVERY) {
            return request.refuse(Status.INVALID_LOG_PAGE, GetLog.LOG_ID);
        }
        DiscoveryPage.read(
                request.session().registry(),
                request.controller(),
                GetLog.offsetBytes(request.sqe()),
                request.dataBuffer());
        return true;
    }

    private static boolean readWholePage(CommandRequest request) {
        DirectBuffer page = build(request);
        if (page == null) {
            return false;
        }
        long offsetBytes = GetLog.offsetBytes(request.sqe());
        long leftBytes = page.capacity() - offsetBytes;
        if (leftBytes < 0) {
            return request.refuse(Status.INVALID_FIELD, GetLog.OFFSET);
        }
        MutableDirectBuffer data = request.dataBuffer();
        if (leftBytes > 0) {
            data.putBytes(0, page, (int) offsetBytes, (int) Math.min(leftBytes, data.capacity()));
        }
        return true;
    }

    /** Null after refusing the request. */
    private static @Nullable DirectBuffer build(CommandRequest request) {
        Controller controller = request.controller();
        return switch (GetLog.logId(request.sqe())) {
            case LogPage.ERROR -> controller.errors().page();
            case LogPage.SMART -> smart(request);
            case LogPage.FIRMWARE_SLOT -> firmwareSlots(controller.subsystem());
            case LogPage.COMMAND_EFFECTS -> effects(request.session().commands());
            case LogPage.CHANGED_NAMESPACES -> changedNamespaces(controller);
            case LogPage.ANA -> AnaLog.page(controller, GetLog.groupsOnly(request.sqe()));
            case LogPage.RESERVATION_NOTIFICATION -> controller.reservationLog().page();
            default -> {
                request.refuse(Status.INVALID_LOG_PAGE, GetLog.LOG_ID);
                yield null;
            }
        };
    }

    private static @Nullable DirectBuffer smart(CommandRequest request) {
        Controller controller = request.controller();
        List<Namespace> covered = controller.subsystem().namespaces();
        int nsid = request.sqe().nsid();
        if (nsid != Sqe.ALL_NAMESPACES && nsid != 0) {
            Namespace namespace = request.findNamespace();
            if (namespace == null) {
                return null;
            }
            covered = List.of(namespace);
        }
        UnsafeBuffer page = blank(Smart.BYTES);
        if (controller.settings().hasTemperatureWarning()) {
            page.putByte(Smart.CRITICAL_WARNING, (byte) Smart.WARNING_TEMPERATURE);
        }
        page.putShort(Smart.TEMPERATURE_KELVIN, (short) Settings.TEMPERATURE_KELVIN);
        page.putByte(Smart.AVAILABLE_SPARE, (byte) ALL_SPARE_PERCENT);
        page.putLong(Smart.DATA_UNITS_READ, Math.ceilDiv(sum(covered, Statistic.BYTES_READ), Smart.DATA_UNIT_BYTES));
        page.putLong(
                Smart.DATA_UNITS_WRITTEN, Math.ceilDiv(sum(covered, Statistic.BYTES_WRITTEN), Smart.DATA_UNIT_BYTES));
        page.putLong(Smart.HOST_READS, sum(covered, Statistic.READ_COMMANDS));
        page.putLong(Smart.HOST_WRITES, sum(covered, Statistic.WRITE_COMMANDS));
        page.putLong(Smart.POWER_ON_HOURS, request.session().registry().uptime().toHours());
        page.putLong(Smart.MEDIA_ERRORS, sum(covered, Statistic.MEDIA_ERRORS));
        page.putLong(Smart.ERROR_LOG_ENTRIES, controller.errors().count());
        return page;
    }

    private static long sum(List<Namespace> namespaces, Statistic statistic) {
        return namespaces.stream()
                .mapToLong(namespace -> namespace.volume().total(statistic))
                .sum();
    }

    /** When more have changed than the page holds, it says that all have. */
    private static DirectBuffer changedNamespaces(Controller controller) {
        UnsafeBuffer page = blank(SubsystemConfig.MAX_NAMESPACES * Integer.BYTES);
        List<Integer> changed = controller.changedNamespaces();
        if (changed.size() > SubsystemConfig.MAX_NAMESPACES) {
            changed = List.of(Sqe.ALL_NAMESPACES);
        }
        for (int i = 0; i < changed.size(); i++) {
            page.putInt(i * Integer.BYTES, changed.get(i));
        }
        return page;
    }

    private static DirectBuffer firmwareSlots(Subsystem subsystem) {
        UnsafeBuffer page = blank(FirmwareSlot.BYTES);
        page.putByte(FirmwareSlot.ACTIVE_SLOT, (byte) 1);
        Fields.putPadded(
                page, FirmwareSlot.SLOT_1_REVISION, IdentifyController.FR_BYTES, ControllerData.firmware(subsystem));
        return page;
    }

    private static DirectBuffer effects(CommandSet commands) {
        UnsafeBuffer page = blank(Effects.BYTES);
        commands.admin().writeEffects(page, Effects.ADMIN_COMMANDS);
        commands.io().writeEffects(page, Effects.IO_COMMANDS);
        return page;
    }

    private static UnsafeBuffer blank(int bytes) {
        return new UnsafeBuffer(new byte[bytes]);
    }
}
