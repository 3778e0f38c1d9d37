package shop;

import java.time.Clock;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A fixed window for each API key. */
public final class RateLimiter {
    private static final int DEFAULT_LIMIT = 100;
    private static final long WINDOW_SECONDS = 60;

    private record Window(long ends, long used) {}

    private final Map<String, Window> windows = new ConcurrentHashMap<>();
    private final Map<String, Integer> overrides;
    private final Clock clock;

    public RateLimiter(Map<String, Integer> overrides, Clock clock) {
        this.overrides = overrides;
        this.clock = clock;
    }

    /** Counts one request. Zero means that it may go ahead. */
    public long secondsToWait(String key) {
        long now = clock.instant().getEpochSecond();
        Window window = windows.compute(key, (ignored, open) ->
                open == null || now >= open.ends()
                        ? new Window(now + WINDOW_SECONDS, 1)
                        : new Window(open.ends(), open.used() + 1));
        return window.used() <= overrides.getOrDefault(key, DEFAULT_LIMIT) ? 0 : window.ends() - now;
    }
}
