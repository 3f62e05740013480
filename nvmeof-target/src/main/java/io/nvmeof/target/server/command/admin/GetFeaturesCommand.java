package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.server.command.ControlCommand;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.subsystem.Settings;
import io.nvmeof.target.spec.Commands.Features;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;

/** Get Features. Only current values are kept. */
final class GetFeaturesCommand extends ControlCommand {
    @Override
    public boolean admit(CommandRequest request) {
        Sqe sqe = request.sqe();
        if (Features.select(sqe) != Features.SELECT_CURRENT) {
            return request.refuse(Status.INVALID_FIELD, Features.SELECT);
        }
        if (Features.featureId(sqe) == Feature.HOST_IDENTIFIER) {
            if ((Features.value(sqe) & Feature.EXTENDED_HOST_ID) == 0) {
                return request.refuse(Status.INVALID_FIELD, Features.VALUE);
            }
            request.expectData(Fields.UUID_BYTES);
        }
        return FeatureRules.checkOffered(request);
    }

    @Override
    protected void run(CommandRequest request) {
        Controller controller = request.controller();
        Settings settings = controller.settings();
        int feature = Features.featureId(request.sqe());
        switch (feature) {
            case Feature.ARBITRATION, Feature.POWER_MANAGEMENT, Feature.ERROR_RECOVERY, Feature.WRITE_ATOMICITY ->
                request.setResult(Integer.toUnsignedLong(settings.inertValue(feature)));
            case Feature.TEMPERATURE_THRESHOLD -> getThreshold(request, settings);
            case Feature.VOLATILE_WRITE_CACHE ->
                request.setResult(settings.isWriteCacheEnabled() ? Feature.WRITE_CACHE_ENABLED : 0);
            case Feature.NUMBER_OF_QUEUES ->
                request.setResult(Feature.numberOfQueues(controller.queueGrant().count()));
            case Feature.ASYNC_EVENT_CONFIGURATION ->
                request.setResult(Integer.toUnsignedLong(settings.enabledEvents()));
            case Feature.KEEP_ALIVE_TIMER ->
                request.setResult(controller.keepAlive().timeoutMs());
            case Feature.HOST_IDENTIFIER ->
                Fields.putUuid(request.dataBuffer(), 0, controller.host().id());
            case Feature.RESERVATION_NOTIFICATION_MASK, Feature.RESERVATION_PERSISTENCE ->
                getForNamespace(request, controller, feature);
            default -> request.refuse(Status.INVALID_FIELD, Features.FEATURE_ID);
        }
    }

    private static void getForNamespace(CommandRequest request, Controller controller, int feature) {
        Namespace namespace = request.findUsableNamespace();
        if (namespace == null) {
            return;
        }
        if (feature == Feature.RESERVATION_PERSISTENCE) {
            request.setResult(namespace.volume().reservations().persistent() ? Feature.PERSIST_THROUGH_POWER_LOSS : 0);
        } else {
            request.setResult(controller.reservationLog().mask(namespace.id()));
        }
    }

    private static void getThreshold(CommandRequest request, Settings settings) {
        int selector = Features.value(request.sqe());
        if (Feature.isCompositeThreshold(selector)) {
            request.setResult(settings.temperatureThreshold(Feature.isUnderThreshold(selector)));
        } else {
            request.refuse(Status.INVALID_FIELD, Features.VALUE);
        }
    }
}
