import { parseImports } from './source.ts';

/**
 * C++ that compiles only if the imports and constants of WinSocket.mqh fit the Windows headers: the same number of
 * parameters, each an address or a value of the same width, and the layouts that it builds by hand.
 */
export function generateWinsockAssertions(source: string): string {
  const toCppType = (type: string) =>
    ({ long: 'long long', ulong: 'unsigned long long' })[type] ?? type.replace(/^u/, 'unsigned ');
  const functions = parseImports(source).map(({ result, name, parameters }) => {
    const types = parameters.map(({ type, passing }) => toCppType(type) + (passing === 'value' ? '' : ' *'));
    return `static_assert(fits((${toCppType(result)} (*)(${types}))0, &::${name}), "${name}");`;
  });
  const constants = [...source.matchAll(/^const (\w+) BW_(\w+) = (.+);$/gm)].map(
    ([, type, name, value]) =>
      `static_assert((${toCppType(type)})(${name}) == ${value.replace('ULONG', 'ULLONG')}, "${name}");`,
  );
  const findArraySize = (array: string) => new RegExp(`ArrayResize\\(${array}, (\\d+)\\)`).exec(source)![1];
  return `
#include <winsock2.h>
#include <climits>
#include <cstddef>
#include <type_traits>
template <class A, class B> constexpr bool alike = sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B>;
template <class R, class... Ours, class S, class... Theirs>
constexpr bool fits(R (*)(Ours...), S (*)(Theirs...)) { return alike<R, S> && (alike<Ours, Theirs> && ...); }
${[...functions, ...constants].join('\n')}
static_assert(sizeof(WSADATA) <= ${findArraySize('wsaData')});
static_assert(sizeof(fd_set) <= 8 * ${findArraySize('sockets')} && offsetof(fd_set, fd_array) == 8);
static_assert(sizeof(timeval) == 4 * ${findArraySize('timeout')});
static_assert(sizeof(sockaddr_in) == ${findArraySize('address')} && offsetof(sockaddr_in, sin_port) == 2 &&
              offsetof(sockaddr_in, sin_addr) == 4);
`;
}
