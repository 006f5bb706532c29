package dev.gex.conformance;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsProvider;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/**
 * Runs a test once for each selected {@link Transport}, which is its first parameter. Unless the run names the
 * transports, a test tagged {@code wire} gets all ten and any other test gets three.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@ArgumentsSource(OnEveryTransport.Selected.class)
@ExtendWith(OnEveryTransport.SkipUnavailable.class)
public @interface OnEveryTransport {
    /** Supplies the transports. */
    final class Selected implements ArgumentsProvider {
        @Override
        public Stream<Arguments> provideArguments(ParameterDeclarations parameters, ExtensionContext context) {
            return Transports.selected(context.getTags()).stream().map(Arguments::of);
        }
    }

    /** Skips before the test begins, since one that expects an exception would swallow the signal to skip. */
    final class SkipUnavailable implements InvocationInterceptor {
        @Override
        public void interceptTestTemplateMethod(
                Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context)
                throws Throwable {
            Transports.requireAvailable((Transport) call.getArguments().get(0));
            invocation.proceed();
        }
    }
}
