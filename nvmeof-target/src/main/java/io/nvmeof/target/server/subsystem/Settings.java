package io.nvmeof.target.server.subsystem;

import io.nvmeof.target.spec.AsyncEvent;
import java.util.HashMap;
import java.util.Map;

/** The values of a controller's features, until its next reset. */
public final class Settings {
    /** There is no sensor, so the controller stays at 20 °C. A host can still move a threshold across it. */
    public static final int TEMPERATURE_KELVIN = 293;

    public static final int WARNING_KELVIN = 343;
    public static final int CRITICAL_KELVIN = 358;

    private final Map<Integer, Integer> inertValues = new HashMap<>();
    private final AsyncEvents events;
    private int overTemperatureKelvin;
    private int underTemperatureKelvin;
    private volatile boolean writeCacheEnabled;

    Settings(AsyncEvents events) {
        this.events = events;
        reset();
    }

    /** A mandatory feature that changes nothing here, and is only remembered. */
    public int inertValue(int featureId) {
        return inertValues.getOrDefault(featureId, 0);
    }

    public void setInertValue(int featureId, int value) {
        inertValues.put(featureId, value);
    }

    public int enabledEvents() {
        return events.enabledBits();
    }

    public void setEnabledEvents(int bits) {
        events.setEnabledBits(bits);
        checkTemperature();
    }

    /** When it is not, every write is made durable before it completes. Any thread may ask. */
    public boolean isWriteCacheEnabled() {
        return writeCacheEnabled;
    }

    public void setWriteCacheEnabled(boolean enabled) {
        writeCacheEnabled = enabled;
    }

    public int temperatureThreshold(boolean under) {
        return under ? underTemperatureKelvin : overTemperatureKelvin;
    }

    public void setTemperatureThreshold(boolean under, int kelvin) {
        if (under) {
            underTemperatureKelvin = kelvin;
        } else {
            overTemperatureKelvin = kelvin;
        }
        checkTemperature();
    }

    public boolean hasTemperatureWarning() {
        return overTemperatureKelvin <= TEMPERATURE_KELVIN || underTemperatureKelvin >= TEMPERATURE_KELVIN;
    }

    void reset() {
        inertValues.clear();
        overTemperatureKelvin = WARNING_KELVIN;
        underTemperatureKelvin = 0;
        writeCacheEnabled = true;
    }

    private void checkTemperature() {
        if (hasTemperatureWarning() && AsyncEvent.isEnabled(AsyncEvent.TEMPERATURE_THRESHOLD, enabledEvents())) {
            events.raise(AsyncEvent.TEMPERATURE_THRESHOLD);
        }
    }
}
