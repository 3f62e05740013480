package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.server.command.ControlCommand;
import io.nvmeof.target.server.command.io.ReservationCommand;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.server.subsystem.Settings;
import io.nvmeof.target.spec.AsyncEvent;
import io.nvmeof.target.spec.Commands.Features;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** Set Features. Values last until the controller's next reset. */
final class SetFeaturesCommand extends ControlCommand {
    @Override
    public boolean admit(CommandRequest request) {
        if (Features.save(request.sqe())) {
            return request.refuse(Status.FEATURE_NOT_SAVEABLE, Features.SAVE);
        }
        return FeatureRules.checkOffered(request);
    }

    @Override
    protected CompletableFuture<?> start(CommandRequest request) {
        return switch (Features.featureId(request.sqe())) {
            case Feature.RESERVATION_PERSISTENCE -> setPersistence(request);
            case Feature.NUMBER_OF_QUEUES -> runAfterOtherGrants(request);
            default -> super.start(request);
        };
    }

    private CompletableFuture<?> runAfterOtherGrants(CommandRequest request) {
        BooleanSupplier isAbandoned = watchForAbandonment(request);
        return request.controller()
                .queueGrant()
                .whenOthersHaveConnected(wantedQueues(Features.value(request.sqe())))
                .thenRun(() -> {
                    if (isAbandoned.getAsBoolean()) {
                        request.fail(Status.COMMAND_SEQUENCE_ERROR);
                    } else {
                        run(request);
                    }
                });
    }

    /** Persistence belongs to the namespace, not the controller, and waits for a disk. */
    private static CompletableFuture<?> setPersistence(CommandRequest request) {
        boolean persistent = (Features.value(request.sqe()) & Feature.PERSIST_THROUGH_POWER_LOSS) != 0;
        return ReservationCommand.change(request, false, change -> change.setPersistent(persistent));
    }

    @Override
    protected void run(CommandRequest request) {
        Controller controller = request.controller();
        Settings settings = controller.settings();
        int feature = Features.featureId(request.sqe());
        int value = Features.value(request.sqe());
        if (!isValid(controller, feature, value)) {
            request.refuse(Status.INVALID_FIELD, Features.VALUE);
            return;
        }
        switch (feature) {
            case Feature.ARBITRATION, Feature.POWER_MANAGEMENT, Feature.ERROR_RECOVERY, Feature.WRITE_ATOMICITY ->
                settings.setInertValue(feature, value);
            case Feature.TEMPERATURE_THRESHOLD ->
                settings.setTemperatureThreshold(Feature.isUnderThreshold(value), Feature.thresholdKelvin(value));
            case Feature.VOLATILE_WRITE_CACHE ->
                settings.setWriteCacheEnabled((value & Feature.WRITE_CACHE_ENABLED) != 0);
            case Feature.NUMBER_OF_QUEUES -> setQueueCount(request, controller, value);
            case Feature.ASYNC_EVENT_CONFIGURATION -> settings.setEnabledEvents(value);
            case Feature.KEEP_ALIVE_TIMER -> controller.keepAlive().setTimeoutMs(Integer.toUnsignedLong(value));
            case Feature.RESERVATION_NOTIFICATION_MASK -> setNotificationMask(request, controller, value);
            // Over fabrics, Connect sets it once and for all.
            case Feature.HOST_IDENTIFIER -> request.refuse(Status.COMMAND_SEQUENCE_ERROR, Features.FEATURE_ID);
            default -> request.refuse(Status.INVALID_FIELD, Features.FEATURE_ID);
        }
    }

    private static boolean isValid(Controller controller, int feature, int value) {
        return switch (feature) {
            case Feature.POWER_MANAGEMENT -> (value & Feature.POWER_STATE_MASK) == 0;
            // Deallocated blocks read as zeros here.
            case Feature.ERROR_RECOVERY -> (value & Feature.DEALLOCATED_BLOCK_ERRORS) == 0;
            case Feature.TEMPERATURE_THRESHOLD -> Feature.isCompositeThreshold(value);
            case Feature.NUMBER_OF_QUEUES ->
                Feature.submissionQueues(value) <= Feature.MAX_QUEUES
                        && Feature.completionQueues(value) <= Feature.MAX_QUEUES;
            case Feature.ASYNC_EVENT_CONFIGURATION ->
                (value & ~(AsyncEvent.ENABLE_SMART_MASK | ControllerData.optionalEvents(controller))) == 0;
            default -> true;
        };
    }

    private static void setNotificationMask(CommandRequest request, Controller controller, int bits) {
        if (request.sqe().nsid() == Sqe.ALL_NAMESPACES) {
            controller
                    .subsystem()
                    .namespaces()
                    .forEach(each -> controller.reservationLog().setMask(each.id(), bits));
        } else if (request.findUsableNamespace() != null) {
            controller.reservationLog().setMask(request.sqe().nsid(), bits);
        }
    }

    private static void setQueueCount(CommandRequest request, Controller controller, int value) {
        if (controller.hasIoQueues()) {
            request.refuse(Status.COMMAND_SEQUENCE_ERROR, Features.FEATURE_ID);
        } else if (controller.queueGrant().askFor(wantedQueues(value))) {
            request.setResult(Feature.numberOfQueues(controller.queueGrant().count()));
        } else {
            // The result has no way to say "none".
            request.fail(Status.INTERNAL_ERROR);
        }
    }

    private static int wantedQueues(int value) {
        return Math.max(Feature.submissionQueues(value), Feature.completionQueues(value));
    }
}
