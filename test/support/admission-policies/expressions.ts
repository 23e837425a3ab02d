// CEL expressions by what the API server makes of them, for a Widget with this spec.

export const SPEC = {
  count: 3,
  ratio: 2,
  half: 0.5,
  on: true,
  text: "Hello, World",
  empty: "",
  list: [3, 1, 2],
  none: [],
  names: ["b", "a", "b"],
  map: { a: "1", "b-c": "2" },
  items: [{ name: "a", port: 80 }, { name: "b" }],
  nothing: null,
};

const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("$$", "object.spec"));

export const TRUE = lines(String.raw`
1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 3 == -1 && 0x1F == 31 && 1e2 == 100.0 && .5 == 0.5
-9223372036854775808 < 0 && 2u + 3u == 5u && --1 == 1 && !!true // a comment
"a\tb\x41\101\u00e9" == 'a' + '\011' + "bAAé" && r'\d' == '\\d' && """a"b""" == 'a"b' && size(b'\xff') == 1
(true ? 1 : false ? 2 : 3) == 1 && [1, 2,][1] == 2 && {'a': 1,}.a == 1 && {1: 'a'}[1] == 'a'
type($$.count) == int && type($$.ratio) == int && type($$.half) == double && type($$.map) == map
type($$.list) == list && type($$.text) == string && type($$.nothing) == null_type && type(1u) == uint
$$.count == 3.0 && $$.half < 1 && $$.count > 2.5 && $$.count == 3u && $$.count != '3'
$$.mode == 'safe' && $$.nothing == null && has($$.nothing) && !has($$.missing)
$$.missing == 1 || true
!($$.missing == 1 && false)
!has($$.text.inner) && !has($$.nothing.inner)
$$.map['b-c'] == '2' && 'a' in $$.map && !('z' in $$.map) && 2 in $$.list && 2.0 in $$.list
size($$.text) == 12 && $$.list.size() == 3 && size($$.map) == 2 && size('é😀') == 2
$$.list + [4] == [3, 1, 2, 4] && $$.map == {'b-c': '2', 'a': '1'} && $$.map != {'a': '1'}
$$.list.all(x, x > 0) && $$.list.exists(x, x == 1) && $$.list.exists_one(x, x > 2) && $$.none.all(x, false)
$$.items.exists(i, i.port == 80) && !$$.items.all(i, i.port == 81)
$$.list.map(x, x * 2) == [6, 2, 4] && $$.list.filter(x, x > 1) == [3, 2] && $$.list.map(x, x > 1, -x) == [-3, -2]
$$.map.all(k, size(k) > 0) && $$.map.filter(k, k == 'a') == ['a'] && $$.list.all(x, $$.list.exists(x, x == 3))
$$.map.all(k, v, $$.map[k] == v) && $$.list.exists(i, x, i == 1 && x == 1) && $$.list.existsOne(i, x, i == x)  == false
$$.list.transformList(i, x, i + x) == [3, 2, 4] && $$.list.transformList(i, x, i > 0, x) == [1, 2]
$$.map.transformMap(k, v, v + k) == {'a': '1a', 'b-c': '2b-c'} && $$.map.transformMapEntry(k, v, {v: k})['1'] == 'a'
$$.?missing.orValue(1) == 1 && $$.?count.value() == 3 && !$$.?missing.deeper.hasValue() && $$.?map.a.hasValue()
$$.map[?'z'].or($$.map[?'a']) == optional.of('1') && $$.list[?5] == optional.none() && $$.list[?0].value() == 3
[?$$.?missing, ?$$.?count] == [3] && {?'a': $$.?missing, ?'b': $$.?count} == {'b': 3}
$$.?count.optMap(c, c + 1).value() == 4 && !$$.?map.optFlatMap(m, m.?z).hasValue() && has($$.?map.a)
!optional.ofNonZeroValue($$.empty).hasValue() && optional.ofNonZeroValue($$.count).hasValue()
$$.?count.orValue($$.missing) == 3 && $$.?nothing.hasValue() && !$$.?nothing.?inner.hasValue()
$$.list.first().value() == 3 && $$.list.last().value() == 2 && optional.unwrap([$$.?on, $$.?off]) == [true]
int('42') == 42 && int('-4') == -4 && int(2.9) == 2 && double('1.5') == 1.5 && double(2) == 2.0 && bool('true')
string(1) == '1' && string(1.5) == '1.5' && string(true) == 'true' && string(b'a') == 'a' && string(100.0) == '100'
string(1000000.0) == '1e+06' && string(123456.0) == '123456' && string(0.00001) == '1e-05'
$$.text.contains('o, W') && $$.text.startsWith('Hel') && $$.text.endsWith('ld') && 'a' < 'b'
$$.text.matches('(?i)^hello') && matches($$.text, 'W.r') && !$$.text.matches('^World') && 'a1'.matches('^\\pL\\d$')
$$.text.find('[A-Z]\\w+') == 'Hello' && $$.text.find('z') == '' && $$.text.findAll('l+') == ['ll', 'l']
$$.text.findAll('o', 1) == ['o'] && 'baab'.findAll('a*') == ['', 'aa', ''] && 'a'.findAll('a', 0) == []
$$.text.lowerAscii() == 'hello, world' && 'é a'.upperAscii() == 'é A' && ' \ta\n'.trim() == 'a'
$$.text.charAt(1) == 'e' && $$.text.charAt(12) == '' && $$.text.substring(7) == 'World' && $$.text.substring(1, 3) == 'el'
$$.text.indexOf('o') == 4 && $$.text.indexOf('o', 5) == 8 && $$.text.lastIndexOf('o') == 8 && $$.text.indexOf('z') == -1
'a:b:c'.split(':') == ['a', 'b', 'c'] && 'a:b:c'.split(':', 2) == ['a', 'b:c'] && ''.split(':') == [''] && 'ab'.split('') == ['a', 'b']
'aaa'.replace('a', '$&') == '$&$&$&' && 'aaa'.replace('a', 'b', 2) == 'bba' && 'ab'.replace('', '-') == '-a-b-'
$$.names.join() == 'bab' && $$.names.join(', ') == 'b, a, b' && $$.none.join('-') == '' && strings.quote('a"') == '"a\\""'
'%s has %d of %s'.format([$$.text, $$.count, $$.on]) == 'Hello, World has 3 of true' && '100%%'.format([]) == '100%'
'%.2f %f %x %b %o'.format([$$.half, $$.half, 255, 5, 8]) == '0.50 0.500000 ff 101 10'
'%.1f %.0f %s'.format([1234.5, $$.half, $$.nothing]) == '1,234.5 0 null'
'%s %s'.format([$$.names, $$.list]) == '["b", "a", "b"] [3, 1, 2]'
'%s %s %s'.format([$$.map, $$.half, [1.5]]) == '{"a":"1", "b-c":"2"} 0.5 [1.500000]'
!$$.list.isSorted() && ['a', 'b'].isSorted() && $$.list.sum() == 6 && $$.list.min() == 1 && $$.list.max() == 3
[0.5, 1.0].sum() == 1.5 && $$.none.sum() == 0 && $$.names.indexOf('b') == 0 && $$.names.lastIndexOf('b') == 2
sets.contains($$.list, [1, 3]) && sets.equivalent($$.names, ['a', 'b']) && !sets.intersects($$.list, [7]) && sets.contains([], [])
quantity('1Gi') == quantity('1024Mi') && quantity('500m').isLessThan(quantity('1')) && quantity('1G').compareTo(quantity('1Gi')) == -1
quantity('2k').asInteger() == 2000 && quantity('1Gi').isInteger() && !quantity('1000m').isInteger() && !quantity('1.5Gi').isInteger()
quantity('1').add(quantity('500m')).asApproximateFloat() == 1.5 && quantity('5').sub(2).asInteger() == 3 && sign(quantity('-1')) == -1
isQuantity('1e3') && isQuantity('.5Mi') && !isQuantity('1GB') && !isQuantity('') && !isQuantity(' 1') && !isQuantity('1K')
url('https://User@Example.test:443/a b?k=1&k=2+3#f').getHost() == 'Example.test:443' && url('HTTP://a/').getScheme() == 'http'
url('https://[::1]:80/').getHostname() == '::1' && url('https://a:8/').getPort() == '8' && url('/p').getHost() == ''
url('https://a/b c/%41').getEscapedPath() == '/b%20c/A' && url('https://a?k=1&k=2+3&e').getQuery() == {'k': ['1', '2 3'], 'e': ['']}
isURL('/a') && isURL('mailto:a') && !isURL('a/b') && !isURL('') && !isURL('https://a b/') && !isURL('https://a:b/') && !isURL('http://a/%z')
isIP('10.0.0.1') && isIP('::1') && !isIP('10.0.0.01') && !isIP('1.2.3') && !isIP('::ffff:1.2.3.4') && !isIP('fe80::1%eth0') && !isIP('1.2.3.4.')
ip('::1').family() == 6 && ip('127.0.0.2').isLoopback() && ip('0.0.0.0').isUnspecified() && ip('169.254.0.1').isLinkLocalUnicast()
ip('10.0.0.1').isGlobalUnicast() && !ip('224.0.0.1').isGlobalUnicast() && ip('ff02::1').isLinkLocalMulticast()
string(ip('2001:DB8:0:0::1')) == '2001:db8::1' && !ip.isCanonical('2001:DB8::1') && ip('::0:1') == ip('::1')
cidr('10.0.0.0/8').containsIP('10.2.3.4') && !cidr('10.0.0.0/8').containsIP(ip('::1')) && cidr('::/0').containsCIDR('fe80::/10')
!cidr('10.0.0.0/16').containsCIDR(cidr('10.0.0.0/8')) && cidr('10.1.2.3/8').masked() == cidr('10.0.0.0/8') && cidr('10.1.2.3/8').prefixLength() == 8
isCIDR('10.0.0.1/32') && !isCIDR('10.0.0.1') && !isCIDR('10.0.0.0/33') && string(cidr('10.1.2.3/8').ip()) == '10.1.2.3'
semver('1.2.3').minor() == 2 && semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10'))
semver('1.0.0-a').compareTo(semver('1.0.0')) == -1 && semver('1.0.0+a') == semver('1.0.0+b') && semver('v1.02', true) == semver('1.2.0')
isSemver('1.0.0') && !isSemver('v1.0.0') && !isSemver('1.0') && isSemver('v1', true) && !isSemver('1.0-a', true) && !isSemver('1.0.0-01')
!format.dns1123Label().validate('a-1').hasValue() && format.dns1035Label().validate('1a').hasValue() && !format.named('none').hasValue()
!format.dns1123LabelPrefix().validate('a-').hasValue() && format.named('labelValue').value().validate('-').hasValue()
format.date().validate('2023-02-30').hasValue() && format.datetime().validate('2024-02-29T10:00:00Z') == optional.none()
format.uuid().validate('a').hasValue() && !format.byte().validate('YQ==').hasValue() && !format.qualifiedName().validate('a.b/c').hasValue()
duration('1h') == duration('60m') && duration('90s') > duration('1m') && duration('1h30m').getMinutes() == 90
timestamp('2024-01-31T00:00:00Z') + duration('24h') == timestamp('2024-02-01T01:00:00+01:00') && timestamp('2024-03-01T00:00:00Z').getMonth() == 2
request.operation == 'CREATE' && request.name == object.metadata.name && request.namespace == 'shop' && oldObject == null
request.kind.kind == 'Widget' && request.resource.resource == 'widgets' && request.requestKind.group == 'example.test' && !has(request.subResource)
namespaceObject.metadata.labels['kubernetes.io/metadata.name'] == 'shop' && namespaceObject.status.phase == 'Active'
`);

export const FAULTY = lines(`
$$.missing == 1
$$.missing == 1 && true
$$.nothing.inner == 1
$$.text.inner == 1
$$.map['z'] == '1'
$$.list[3] == 1
$$.list[-1] == 1
$$.items.all(i, i.port == 80)
$$.items.filter(i, i.port == 80).size() == 1
$$.items.exists_one(i, i.port == 80)
$$.?missing.value() == 1
$$.count / 0 == 1
$$.count + 9223372036854775807 > 0
$$.count + $$.half > 0
$$.count > $$.text
$$.count.startsWith('3')
$$.nothing.all(x, true)
size($$.nothing) == 0
($$.text ? true : false)
$$.text && true
int($$.text) == 1
int($$.empty) == 0
double($$.empty) == 0.0
bool($$.text)
$$.text.substring(13) == ''
$$.text.matches($$.empty + '(')
$$.list.join(',') == ''
$$.none.min() == 0
'%d'.format([$$.half]) == ''
'%f'.format([$$.count]) == ''
quantity($$.text) == quantity('1')
quantity($$.count) == quantity('3')
quantity('500m').asInteger() == 0
url($$.text).getHost() == ''
ip($$.text).family() == 4
cidr('10.0.0.0/8').containsIP($$.text)
semver($$.text).major() == 1
duration($$.text) > duration('1s')
timestamp($$.empty) > timestamp('2024-01-01T00:00:00Z')
$$.names.transformMapEntry(i, x, {x: i}).size() == 2
`);
